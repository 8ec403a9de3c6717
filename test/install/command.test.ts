import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { expectGone, family } from '../support/processes.js';
import { copyCheckout, launch, run, scratchFolder, startProject } from './project.js';

/** In every file that lies in the checkout without belonging to it. */
const PRIVATE = ['hush', 'hush', 'stray'].join('-');
const STRAYS = ['.env', '.hotshelf/secrets.json', 'apps/product-service/.env', 'docs/notes.md', 'shop.csv'];

const checkout = copyCheckout();
const packed = scratchFolder();
const tarball = join(packed, 'hotshelf.tgz');
const SOURCES = [
  ['a tarball', `file:${tarball}`],
  ['a git URL', `git+file://${checkout}`],
];
/** A skeleton written from the checkout. */
const expected = join(scratchFolder(), 'shop');

beforeAll(async () => {
  await run(checkout, 'git init -q && git add . && git -c user.name=test -c user.email=test commit -qm test');
  mkdirSync(join(checkout, '.hotshelf'));
  for (const path of STRAYS) writeFileSync(join(checkout, path), `# ${PRIVATE}\n`);
  await run(checkout, `npm pack --pack-destination ${packed} && mv ${packed}/*.tgz ${tarball}`);
  await run(checkout, `npm run new -- ${expected}`);
});

test('neither the tarball nor a skeleton holds a checkout’s private or stray files', async () => {
  const paths = (await run(packed, `tar -xvzf ${tarball}`)).trim().split('\n');
  const shipped = /package\/(bin\/|dist\/|apps\/\w+\/dist\/|apps\/product-service\/sample-catalog|[^/]+$)/;
  expect(paths.filter((path) => !shipped.test(path))).toEqual([]);
  const found = await launch(packed, `grep -rl ${PRIVATE} package ${expected}`).ended;
  expect(found).toEqual({ code: 1, output: '' });
});

test('publint finds nothing wrong with the tarball', async () => {
  expect(await run(checkout, `npx --yes publint@0.3 run ${tarball} --strict`)).toContain('All good');
});

describe.each(SOURCES)('installed from %s', (_, source) => {
  const folder = scratchFolder();
  const attempt = (commandLine: string, env = {}) => launch(folder, commandLine, env).ended;
  let shop: Awaited<ReturnType<typeof startProject>>;

  beforeAll(async () => {
    writeFileSync(join(folder, '.gitignore'), 'node_modules\n');
    await run(folder, `git init -q && npm init --yes && npm install ${source}`);
  });

  test('npx hotshelf start serves the sample catalog, the storefront and the API reference', async () => {
    shop = await startProject(folder, 'npx hotshelf start');
    expect((await shop.request('GET', '/v1/products/ember-down-vest')).body.title).toBe('Ember Down Vest');
    const script = /<script[^>]* src="([^"]+)"/.exec((await shop.request('GET', '/')).body)![1]!;
    expect((await shop.request('GET', script)).status).toBe(200);
    expect((await shop.request('GET', '/docs')).status).toBe(200);
  });

  test('its data is in the user’s folder, where Git does not see it', async () => {
    expect(existsSync(join(folder, '.hotshelf/postgres/data'))).toBe(true);
    const untracked = await run(folder, 'git ls-files --others --exclude-standard');
    expect(untracked).toBe('.gitignore\npackage-lock.json\npackage.json\n');
  });

  test('npx hotshelf import loads a catalog', async () => {
    writeFileSync(join(folder, 'my wares.csv'), 'title,price\nBrass Sundial,12.50\n');
    expect(await run(folder, 'npx hotshelf import "my wares.csv"')).toContain('1 created');
    expect((await shop.request('GET', '/v1/products/brass-sundial')).status).toBe(200);
  });

  test('Ctrl-C stops everything', async () => {
    const pids = family(shop.pid);
    expect(pids.length).toBeGreaterThanOrEqual(4);
    await shop.stop();
    await expectGone(pids);
  });

  test('so does a signal to npx alone, as a supervisor sends it', async () => {
    const { pid } = await startProject(folder, 'exec npx hotshelf start');
    const pids = family(pid);
    process.kill(pid, 'SIGTERM');
    await expectGone(pids);
  });

  test('messages name a command that this user has', async () => {
    expect((await attempt('npx hotshelf import x.csv')).output).toContain('"npx hotshelf start"');
    expect(await attempt('npx hotshelf start --watch')).toEqual({
      code: 1,
      output: expect.stringContaining('this folder does not have it'),
    });
  });

  test('npx hotshelf new writes the same skeleton as the checkout does', async () => {
    await run(folder, 'npx hotshelf new shop');
    expect(await run(folder, `diff -r shop ${expected}`)).toBe('');
  });
});

test.each(SOURCES)('npx writes that skeleton straight from %s', async (_, source) => {
  // npx installs into npm's cache. This one shares only the downloads, and is removed afterwards.
  const [folder, cache] = [scratchFolder(), scratchFolder()];
  await run(cache, 'ln -s "$(npm config get cache)/_cacache"');
  await run(folder, `npx --yes ${source} new shop`, { npm_config_cache: cache });
  expect(await run(folder, `diff -r shop ${expected}`)).toBe('');
});
