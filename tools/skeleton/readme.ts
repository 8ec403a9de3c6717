export function readmeOf(title: string): string {
  return `# ${title}

A product service on NestJS, Postgres and Redis.

\`\`\`sh
npm ci && npm start   # serves a sample shop at http://127.0.0.1:3000
npm ci && npm test    # runs every test on throw-away servers
\`\`\`

You need Node 20.19 or later; on 20, npm prints \`EBADENGINE\` warnings that you can ignore. Both commands
[find and start](docs/local-servers.md) Postgres and Redis, or print the line that installs them.
Every route is listed, and can be tried, at <http://127.0.0.1:3000/docs>.

## Commands

- \`npm run start:dev\` rebuilds and restarts on every change.
- \`npm run import -- FILE\` [loads a catalog](docs/imports.md) into the running service.
- \`npm run check\` checks format, lint, types and import rules; \`npm run format\` mends the first.
- \`npm run start:prod\` runs the built service alone, on the servers that the [settings](docs/settings.md) name.

## Where to begin

- [Architecture](docs/architecture.md): how reads, writes and the code fit together.
- [Add a feature](docs/tutorial.md), or [remove one](docs/removing-features.md).
- [Caching](docs/caching.md) and [rate limiting](docs/rate-limiting.md), from \`@hotshelf/redis\` in \`libs/redis\`.
- [Operations](docs/operations.md): Docker, topologies and sizing.
- The rest of the manual is in [docs](docs), one topic a page.

This project began as Hotshelf, whose MIT notice in [LICENSE](LICENSE) must stay with that code.
`;
}
