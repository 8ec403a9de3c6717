import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromPackageRoot } from '../package-root.js';

/** Contents by path from the project's root. */
export type Files = Map<string, Buffer>;

/** One file, because npm leaves lock files out of a package, and renames .gitignore when it installs one. */
const BUNDLE = fromPackageRoot('dist/skeleton.json');

/** What a skeleton takes from the root. Nothing else there can reach a package. */
const TAKEN = `
  .github apps bin docs libs migrations test tools
  .dependency-cruiser.json .dockerignore .env.example .gitignore .oxlintrc.json .prettierrc.json
  Dockerfile LICENSE docker-compose.yml nest-cli.json package-lock.json package.json tsconfig.json vitest.config.ts`
  .trim()
  .split(/\s+/);

/** Within those, what is about Hotshelf itself: its figures, its packaging, and the making of skeletons. */
const LEFT_OUT = [
  'docs/headline.svg',
  'docs/new-service.md',
  'docs/performance.md',
  'test/install',
  'tools/commands/new.ts',
  'tools/skeleton',
];

/** Built, installed or private, wherever it lies. */
const LOCAL = /^(dist|node_modules|\..*|.*\.tgz)$/;

/** The files that a skeleton is made from: those of this checkout or, in an installed package, its bundle. */
export function readSources(): Files {
  if (existsSync(fromPackageRoot('tools'))) return readCheckout();
  const bundled = JSON.parse(readFileSync(BUNDLE, 'utf8')) as [string, string][];
  return new Map(bundled.map(([path, base64]) => [path, Buffer.from(base64, 'base64')]));
}

export function writeBundle(): void {
  const files = [...readCheckout()].map(([path, content]) => [path, content.toString('base64')]);
  writeFileSync(BUNDLE, JSON.stringify(files));
}

function readCheckout(): Files {
  const root = fromPackageRoot('.');
  const paths = filesUnder('', (name) => TAKEN.includes(name));
  const tracked = new Set(spawnSync('git', ['ls-files', '-z'], { cwd: root }).stdout?.toString().split('\0'));
  // A downloaded archive, which is how npm fetches from GitHub, has no Git to ask.
  const ours = tracked.has('package.json') ? paths.filter((path) => tracked.has(path)) : paths;
  return new Map(ours.map((path) => [path, readFileSync(join(root, path))]));
}

function filesUnder(folder: string, isWanted = (name: string) => !LOCAL.test(name)): string[] {
  return readdirSync(join(fromPackageRoot('.'), folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!isWanted(entry.name) || LEFT_OUT.includes(path)) return [];
    return entry.isDirectory() ? filesUnder(path) : [path];
  });
}
