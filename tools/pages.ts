// Builds, watches or type-checks the browser code of each app that has some: apps/NAME/page becomes apps/NAME/dist.
// It is kept out of the root's dist/, where `nest build` deletes every script that it did not make.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { build } from 'vite';

const [command] = process.argv.slice(2);
const pages = readdirSync('apps')
  .map((app) => `apps/${app}/page`)
  .filter((page) => existsSync(page));

for (const page of pages) {
  if (command === 'check') {
    const tsc = ['node_modules/typescript/bin/tsc', '--project', page];
    if (spawnSync(process.execPath, tsc, { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
  } else {
    await build({
      root: page,
      logLevel: 'warn',
      build: {
        outDir: '../dist',
        emptyOutDir: true,
        // Inlined files would need `data:` in the page's content security policy.
        assetsInlineLimit: 0,
        modulePreload: false,
        watch: command === 'watch' ? {} : null,
      },
    });
  }
}
