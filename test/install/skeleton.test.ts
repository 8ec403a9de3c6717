import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fromPackageRoot } from '../../tools/package-root.js';
import { projectName } from '../../tools/skeleton/project-name.js';
import { run, scratchFolder, startProject } from './project.js';

await run(fromPackageRoot('.'), 'npm run build');

function hotshelfNew(cwd: string, ...args: string[]) {
  const command = [fromPackageRoot('dist/tools/hotshelf.js'), 'new', ...args];
  const { status, stderr } = spawnSync(process.execPath, command, { cwd, env: { PATH: process.env.PATH } });
  return { status, error: String(stderr) };
}

describe('a skeleton written to ".", which holds only .git', () => {
  const folder = join(scratchFolder(), 'Corner Shop');
  mkdirSync(join(folder, '.git'), { recursive: true });
  const outcome = hotshelfNew(folder, '.');
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const read = (path: string) => readFileSync(join(folder, path), 'utf8');
  const matching = (pattern: RegExp) => paths.filter((path) => pattern.test(path));
  const manifest = JSON.parse(read('package.json'));

  test('has its own name, and our licence notice', () => {
    expect(outcome).toEqual({ status: 0, error: '' });
    const lock = JSON.parse(read('package-lock.json'));
    expect([manifest.name, lock.name, lock.packages[''].name]).toEqual(Array(3).fill('corner-shop'));
    expect(read('README.md')).toMatch(/^# Corner Shop\n/);
    const service = matching(/^(apps\/(?!queue-demo)|libs\/platform|tools).*\.(ts|html)$/);
    expect(service.filter((path) => /\bHotshelf\b/.test(read(path)))).toEqual([]);
    expect(read('LICENSE')).toBe(readFileSync(fromPackageRoot('LICENSE'), 'utf8'));
  });

  test('has all of a checkout’s root but the benchmarks, the changelog and our own CI', () => {
    const tracked = String(spawnSync('git', ['ls-files'], { cwd: fromPackageRoot('.') }).stdout);
    const missing = new Set(tracked.match(/^[^/\n]+/gm)?.filter((name) => !paths.includes(name)));
    expect([...missing].filter((name) => !['.ci', 'CHANGELOG.md', 'bench'].includes(name))).toEqual([]);
    expect(paths).toEqual(expect.arrayContaining(['.gitignore', '.env.example', '.github/workflows/ci.yml']));
    expect(
      matching(/^(bench|\.ci|CHANGELOG|test\/install)|performance|headline|new-service|skeleton/),
    ).toEqual([]);
    expect(read('tools/hotshelf.ts')).not.toContain('newCommand');
  });

  test('has no script, link or import that leads nowhere', () => {
    const named = (files: string[], pattern: RegExp) =>
      files.flatMap((path) => [...read(path).matchAll(pattern)].map(([, name]) => ({ path, name: name! })));
    const targets = [
      ...named(matching(/\.md$/), /\]\((?!https?:)([^)#]+)/g),
      ...named(matching(/^(test|tools)\/.*\.ts$/), /^import .*'(\.(?!.*dist\/).*)\.js';$/gm).map(
        ({ path, name }) => ({ path, name: `${name}.ts` }),
      ),
      ...named(['package.json'], /[ "](test\/[\w./]+|bench)/g),
    ];
    expect(targets.filter(({ path, name }) => !existsSync(join(folder, dirname(path), name)))).toEqual([]);
    const scripts = named(matching(/\.(md|yml)$|^package\.json$/), /npm run (?:--\S+ )*([\w:]+)/g);
    expect(scripts.filter(({ name }) => !(name in manifest.scripts))).toEqual([]);
  });

  test('says to run npm ci, if a command comes before it', async () => {
    await expect(run(folder, 'npm run token -- ann')).rejects.toThrow('Run "npm ci"');
  });

  test('serves the sample catalog under its name after npm ci && npm start', async () => {
    const shop = await startProject(folder, 'npm ci && npm start');
    expect(shop.output()).toContain('Corner Shop is running');
    expect(shop.output()).not.toContain('allowScripts');
    expect((await shop.request('GET', '/v1/products/ember-down-vest')).status).toBe(200);
    expect((await shop.request('GET', '/openapi.json')).body.info.title).toBe('Corner Shop');
    expect((await shop.request('GET', '/')).body).toContain('<title>Corner Shop</title>');
    await shop.stop();
  });

  test('passes npm run check', async () => {
    expect(await run(folder, 'npm run check')).toContain('examples in the docs');
  });

  test('passes npm test', async () => {
    expect(await run(folder, 'npm test')).toMatch(/Tests +\d+ passed \(/);
  });
});

test.each(['a', 'A shop whose name is longer than any line of code has room for, by far'])(
  'a skeleton named %j is formatted',
  async (name) => {
    const parent = scratchFolder();
    hotshelfNew(parent, name);
    const titled = 'README.md apps/storefront/page/*.* libs/platform/src/http test/browser tools/launcher';
    const prettier = fromPackageRoot('node_modules/.bin/prettier');
    expect(await run(join(parent, name), `${prettier} --list-different --ignore-unknown ${titled}`)).toBe('');
  },
);

test.each([
  ['my-shop', 'my-shop', 'my-shop'],
  ["Zoë's Café & <Bar>", 'zoes-cafe-bar', 'Zoë’s Café Bar'],
  ['.shop_v2.1', 'shop_v2.1', 'shop_v2.1'],
  ['$& shop', 'shop', 'shop'],
])('the folder %j names the package %j, with the title %j', (folder, packageName, title) => {
  expect(projectName(folder)).toEqual({ packageName, title });
});

test.each(['магазин', '---', 'node_modules', 'a'.repeat(215)])('the name %j is refused', (folder) => {
  expect(() => projectName(folder)).toThrow('cannot name an npm package');
});

test.each([
  [['.'], 1, 'is not empty: it holds notes.txt'],
  [['notes.txt'], 1, 'is a file'],
  [['!!!'], 1, 'such as my-shop'],
  [['my', 'shop'], 2, 'quotes'],
])('the arguments %j exit with %i, say "%s" and write nothing', (args, status, message) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'notes.txt'), '');
  expect(hotshelfNew(folder, ...args)).toEqual({ status, error: expect.stringContaining(message) });
  expect(readdirSync(folder)).toEqual(['notes.txt']);
});
