import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fromPackageRoot } from '../../tools/package-root.js';
import { localPostgres, localRedis } from '../../tools/servers/find.js';
import { freePort, isPortTaken, LOOPBACK } from '../../tools/servers/ports.js';
import { queryOnce } from '../../tools/servers/postgres.js';
import { afterFile } from '../support/cleanup.js';
import { hasFeature } from '../support/features.js';
import { httpClient } from '../support/http.js';
import { createDatabase } from '../support/postgres.js';
import { expectGone, family, stillAlive } from '../support/processes.js';
import { sharedRedisUrl, uniqueNamespace } from '../support/redis.js';
import { scratchPath } from '../support/scratch.js';

const hasImports = hasFeature('imports');
const SAMPLE_PRODUCTS = hasImports ? 191 : 0;

/** An empty folder, closed to other users as a home folder is, in which to run `hotshelf`. */
async function createProject() {
  const folder = scratchPath();
  const port = await freePort();
  mkdirSync(folder, { mode: 0o700 });
  afterFile(async () => {
    // The data may lie outside the folder: behind a link, or in Docker.
    for (const [name, server] of Object.entries({ postgres: localPostgres, redis: localRedis })) {
      const data = join(folder, '.hotshelf', name);
      if (existsSync(data)) await server({ folder: realpathSync(data), port }).discard();
    }
    rmSync(folder, { recursive: true });
  });

  function run(args: string[], env: Record<string, string> = {}) {
    const child = spawn(process.execPath, [fromPackageRoot('dist/tools/hotshelf.js'), ...args], {
      cwd: folder,
      env: { PATH: process.env.PATH, HOME: process.env.HOME, ...env },
      // Leads a process group, as a terminal's foreground job does.
      detached: true,
    });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
    const ended = once(child, 'close').then(([code]) => ({ code, output }));
    afterFile(() => child.kill() && ended);
    const signal = (name: NodeJS.Signals) => process.kill(-child.pid!, name) && ended;
    const printed = (text: string) => expect.poll(() => output, { timeout: 50_000 }).toContain(text);
    return { pid: child.pid!, ended, signal, printed, output: () => output };
  }
  const launch = (env = {}, ...flags: string[]) => run(['start', ...flags], { PORT: String(port), ...env });

  async function start(env = {}, ...flags: string[]) {
    const launcher = launch(env, ...flags);
    await launcher.printed('Ctrl-C stops it');
    const shown = (label: string) => new RegExp(`^  ${label} +(.+)$`, 'm').exec(launcher.output())![1]!;
    return { ...launcher, shown };
  }
  return { folder, port, run, launch, start, request: httpClient(`http://${LOOPBACK}:${port}`) };
}

const countProducts = async (url: string) =>
  (await queryOnce(url, 'SELECT count(*)::int FROM products'))[0]!.count;

describe('one project, started again and again', async () => {
  const project = await createProject();
  let running: Awaited<ReturnType<typeof project.start>>;

  test('the first start serves the sample catalog, and keeps its secrets private', async () => {
    running = await project.start();
    expect(await countProducts(running.shown('Postgres'))).toBe(SAMPLE_PRODUCTS);
    expect((await project.request('GET', '/v1/products/ember-down-vest')).status).toBe(
      hasImports ? 200 : 404,
    );
    const headers = { authorization: `Bearer ${running.shown('Admin key')}` };
    expect((await project.request('GET', '/v1/admin/products', { headers })).status).toBe(200);
    expect(statSync(join(project.folder, '.hotshelf/secrets.json')).mode & 0o077).toBe(0);
  });

  test('a second start says where the first is running', async () => {
    expect(await project.run(['start']).ended).toEqual({
      code: 1,
      output: expect.stringContaining(
        `already running from this folder, at http://${LOOPBACK}:${project.port}`,
      ),
    });
  });

  test.runIf(hasImports)('import finds the running service by itself', async () => {
    writeFileSync(join(project.folder, 'more.csv'), 'title,price\nBrass Sundial,12.50\n');
    expect(await project.run(['import', 'more.csv']).ended).toMatchObject({ code: 0 });
    expect((await project.request('GET', '/v1/products/brass-sundial')).status).toBe(200);
  });

  test.each(['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGKILL'] as const)(
    '%s leaves no process behind, and the next start has the same data and key',
    async (signal) => {
      const before = running;
      const products = await countProducts(before.shown('Postgres'));
      const pids = family(before.pid);
      expect(pids.length).toBeGreaterThanOrEqual(3);
      expect((await before.signal(signal)).code).toBe(signal === 'SIGKILL' ? null : 0);
      // Only a launcher that was killed outright ends before its children do.
      if (signal === 'SIGKILL') await expectGone(pids);
      expect(await isPortTaken(Number(new URL(before.shown('Postgres')).port))).toBe(false);

      running = await project.start();
      expect(stillAlive(pids)).toEqual([]);
      expect(running.shown('Admin key')).toBe(before.shown('Admin key'));
      expect(running.output()).not.toContain('sample products');
      expect(await countProducts(running.shown('Postgres'))).toBe(products);
    },
  );
});

test('a first start that did not get as far as the sample is completed by the next', async () => {
  const project = await createProject();
  const failed = await project.launch({ SHOP_CURRENCY: 'not a currency' }).ended;
  expect(failed).toEqual({ code: 1, output: expect.stringContaining('SHOP_CURRENCY') });
  const running = await project.start();
  expect(await countProducts(running.shown('Postgres'))).toBe(SAMPLE_PRODUCTS);
});

test('a database named by the environment gets no sample, and its URL is not printed', async () => {
  const project = await createProject();
  const DATABASE_URL = await createDatabase();
  const running = await project.start({
    DATABASE_URL,
    REDIS_URL: sharedRedisUrl(),
    REDIS_NAMESPACE: uniqueNamespace(),
  });
  expect(await countProducts(DATABASE_URL)).toBe(0);
  expect(running.output()).not.toContain(new URL(DATABASE_URL).password);
  expect(existsSync(join(project.folder, '.hotshelf/postgres'))).toBe(false);
});

test('a port that is taken is named, with the way out', async () => {
  const project = await createProject();
  const squatter = createServer().listen(project.port, LOOPBACK);
  afterFile(() => squatter.close());
  expect(await project.launch().ended).toEqual({
    code: 1,
    output: expect.stringMatching(`Port ${project.port} is taken.*PORT=`),
  });
});

test('with no way to get Redis, start gives the line that installs it', async () => {
  const project = await createProject();
  expect(await project.launch({ PATH: project.folder, DATABASE_URL: await createDatabase() }).ended).toEqual({
    code: 1,
    output: expect.stringMatching(/sudo apt install redis-server|brew install redis/),
  });
});

test('import says so when nothing is running', async () => {
  const project = await createProject();
  expect(await project.run(['import', 'catalog.csv']).ended).toEqual({
    code: 1,
    output: expect.stringContaining('No service is running'),
  });
});

test('--no-sample leaves a new database empty, so that it can still take another currency', async () => {
  const project = await createProject();
  await (await project.start({}, '--no-sample')).signal('SIGINT');
  const { shown } = await project.start({ SHOP_CURRENCY: 'EUR' });
  expect(await countProducts(shown('Postgres'))).toBe(0);
  expect((await project.request('GET', '/v1/shop')).body.currency).toBe('EUR');
});
