import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { fromPackageRoot } from '../../tools/package-root.js';
import { afterFile } from '../support/cleanup.js';
import { scratchPath } from '../support/scratch.js';

const application = scratchPath();
const installed = join(application, 'node_modules/@hotshelf/redis');

// Installs the tarball beside only the packages that it declares.
beforeAll(() => {
  mkdirSync(installed, { recursive: true });
  afterFile(() => rmSync(application, { recursive: true }));
  execFileSync('npm', ['pack', './libs/redis', '--silent', '--pack-destination', application]);
  const tarball = readdirSync(application).find((name) => name.endsWith('.tgz'))!;
  execFileSync('tar', ['-xzf', join(application, tarball), '-C', installed, '--strip-components=1']);
  const manifest = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  for (const name of Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })) {
    const link = join(application, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(fromPackageRoot(`node_modules/${name}`), link);
  }
});

test('the packed library holds JavaScript, types and the licence, and no source', () => {
  const paths = ['dist/index.js', 'dist/index.d.ts', 'LICENSE', 'src'];
  expect(paths.map((path) => existsSync(join(installed, path)))).toEqual([true, true, true, false]);
});

test.each([
  ['module', `import { RedisModule } from '@hotshelf/redis'`],
  ['commonjs', `const { RedisModule } = require('@hotshelf/redis')`],
])('the packed library loads in a %s application', (type, load) => {
  const script = `${load}; console.log(typeof RedisModule.forRoot)`;
  const output = execFileSync(process.execPath, [`--input-type=${type}`, '--eval', script], {
    cwd: application,
  });
  expect(String(output)).toBe('function\n');
});
