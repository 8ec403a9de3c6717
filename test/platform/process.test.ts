import { spawnSync } from 'node:child_process';
import pg from 'pg';
import { expect, test } from 'vitest';
import { startRedis } from '../support/redis.js';
import { type Service, startService } from '../support/service.js';

const records = (service: Service) =>
  service
    .logs()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('wrong settings end the boot with one line that names them all', () => {
  const { status, stdout, stderr } = spawnSync(process.execPath, ['dist/apps/product-service/src/main.js'], {
    env: { ADMIN_API_KEY: 'hunter2' },
    encoding: 'utf8',
  });
  expect(status).toBe(1);
  expect(JSON.parse(stdout + stderr).message).toMatch(/DATABASE_URL.*REDIS_URL.*ADMIN_API_KEY/);
  expect(stdout + stderr).not.toContain('hunter2');
});

test('the log is JSON, has failures by request id, and leaves out good reads, keys and queries', async () => {
  const service = await startService();
  await service.request('GET', '/health/live');
  await service.admin('GET', '/v1/nowhere?token=hunter2', { headers: { 'x-request-id': 'trace-1' } });
  await service.stop();

  expect(records(service).filter(({ context }) => context === 'Request')).toMatchObject([
    { message: 'GET /v1/nowhere', requestId: 'trace-1', status: 404 },
  ]);
  expect(service.logs()).not.toMatch(new RegExp(`hunter2|${service.adminKey}`));
});

test('modules and routes are listed at boot only at the debug level', async () => {
  const quiet = await startService();
  expect(quiet.logs()).not.toMatch(/dependencies initialized|Mapped|Controller/);
  const verbose = await quiet.replica({ LOG_LEVEL: 'debug' });
  await verbose.stop();
  expect(records(verbose)).toContainEqual(
    expect.objectContaining({ level: 'debug', message: 'Mapped {/v1/products, GET} route' }),
  );
});

test('SIGTERM turns readiness off, lets a request in hand finish, and exits cleanly', async () => {
  // Background work would queue for the lock too.
  const service = await startService({ SHUTDOWN_DELAY_MS: '1000', WORKERS: 'off' });
  const blocker = new pg.Client(service.env.DATABASE_URL);
  await blocker.connect();
  await blocker.query('BEGIN; LOCK TABLE products');
  const reply = service.admin('GET', '/v1/admin/products');
  const waiting = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
  await expect.poll(() => service.sql(waiting)).toHaveLength(1);

  const exited = service.kill('SIGTERM');
  const readiness = () =>
    service.request('GET', '/health/ready').then(
      ({ status }) => status,
      () => 'closed',
    );
  await expect.poll(readiness).toBe(503);
  await expect.poll(readiness).toBe('closed');
  await blocker.end();
  expect((await reply).status).toBe(200);
  expect(await exited).toBe(0);
});

test('the service boots and stops with Redis down, and no part of it says so twice', async () => {
  const redis = await startRedis();
  await redis.stop();
  const service = await startService({ REDIS_URL: redis.url });
  for (let check = 0; check < 20; check++) {
    expect((await service.request('GET', '/health/ready')).body.status).toBe('degraded');
  }
  expect(await service.kill('SIGTERM')).toBe(0);
  const complainers = records(service).flatMap(({ level, context }) => (level === 'log' ? [] : context));
  expect(complainers).toContain('Redis:state');
  expect(complainers).toEqual([...new Set(complainers)]);
});
