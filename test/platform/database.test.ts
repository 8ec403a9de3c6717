import { Body, Controller, Get, Post } from '@nestjs/common';
import { beforeAll, expect, test, vi } from 'vitest';
import { Database, Idempotency, IdempotencyKey, Public } from '@hotshelf/platform';
import { CacheService } from '@hotshelf/redis';
import { barrier } from '../support/barrier.js';
import { createDatabase } from '../support/postgres.js';
import { startProxy } from '../support/proxy.js';
import { countStatuses, startApp, type TestApp } from './app.js';

@Public()
@Controller()
class SampleController {
  constructor(
    private readonly database: Database,
    private readonly idempotency: Idempotency,
  ) {}

  @Post('sql')
  sql(@Body('sql') sql: string) {
    return this.database.query(sql);
  }

  @Get('one')
  one() {
    return this.database.query('SELECT 1');
  }

  @Post('payments')
  pay(@IdempotencyKey() key: string | undefined, @Body() body: { amount: number }) {
    return this.idempotency.once({ scope: 'payments', key, fingerprint: body }, (manager) =>
      manager.query('INSERT INTO payments (amount) VALUES ($1) RETURNING id, amount', [body.amount]),
    );
  }
}

const controllers = [SampleController];
let app: TestApp;
let database: Database;
beforeAll(async () => {
  app = await startApp({ controllers });
  database = app.app.get(Database);
  await database.query('CREATE TABLE payments (id bigserial, amount int)');
});

const pay = (amount: number, key?: string) =>
  app.request('POST', '/v1/payments', { body: { amount }, headers: key ? { 'idempotency-key': key } : {} });
const paymentsOf = (amount: number) => database.query('SELECT id FROM payments WHERE amount = $1', [amount]);
const lockWaiters = () =>
  database.query(
    `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`,
  );

test('replicas that boot together apply each migration once', async () => {
  const DATABASE_URL = await createDatabase();
  const replicas = await Promise.all([1, 2, 3].map(() => startApp({}, { DATABASE_URL })));
  const applied = 'SELECT name FROM migrations ORDER BY id';
  expect(await replicas[0]!.app.get(Database).query(applied)).toEqual(await database.query(applied));
});

test('the statement timeout gives a request 503, and spares a boot that waits for migrations', async () => {
  const { booting } = await database.transaction(async (manager) => {
    await manager.query('LOCK TABLE migrations');
    const booting = startApp({ controllers }, { ...app.env, DATABASE_STATEMENT_TIMEOUT_MS: '200' });
    const longWaits = `SELECT FROM pg_locks WHERE NOT granted AND waitstart < clock_timestamp() - interval '400 ms'
      AND relation = 'migrations'::regclass`;
    await expect.poll(() => database.query(longWaits)).toHaveLength(1);
    return { booting };
  });
  const reply = await (await booting).request('POST', '/v1/sql', { body: { sql: 'SELECT pg_sleep(30)' } });
  expect(reply.body).toMatchObject({ status: 503, code: 'database_unavailable' });
});

test('a bigint is a number, and is never rounded', async () => {
  expect(await database.query('SELECT 9007199254740991::bigint AS n')).toEqual([
    { n: Number.MAX_SAFE_INTEGER },
  ]);
  await expect(database.query('SELECT 9007199254740993::bigint')).rejects.toThrow('would be rounded');
});

test('a query gives rows for an UPDATE too', async () => {
  await pay(1);
  expect(await database.query('UPDATE payments SET amount = 2 WHERE amount = 1 RETURNING amount')).toEqual([
    { amount: 2 },
  ]);
});

test('what a rolled-back transaction read is not cached', async () => {
  const read = (value: string) =>
    app.app.get(CacheService).getOrLoad('price', async () => value, { ttl: '1m' });
  const rolledBack = database.transaction(async () => Promise.reject(new Error(await read('uncommitted'))));
  await expect(rolledBack).rejects.toThrow('uncommitted');
  expect(await read('committed')).toBe('committed');
});

test('an unexpected error shows nothing to the caller, and no secret in the log', async () => {
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const sql = `SELECT 'redis://:hunter2@cache ${app.env.ADMIN_API_KEY} ?sentinelPassword=hunter3'::int`;
  const reply = await app.request('POST', '/v1/sql', { body: { sql } });
  const logged = JSON.parse(String(stderr.mock.calls[0]?.[0]));
  stderr.mockRestore();

  expect(reply.body).toMatchObject({ status: 500, code: 'internal_error', requestId: logged.requestId });
  expect(JSON.stringify(reply.body)).not.toContain('integer');
  expect(logged.stack).toContain('integer: "redis://:***@cache *** ?sentinelPassword=***"');
});

test('an exhausted pool gives 503 with Retry-After, and recovers', async () => {
  const small = await startApp({ controllers }, { ...app.env, DATABASE_POOL_SIZE: '2' });
  const { open, opened } = barrier();
  const holders = [1, 2].map(() => small.app.get(Database).transaction(() => opened));
  expect(await small.request('GET', '/v1/one')).toMatchObject({
    status: 503,
    headers: { 'retry-after': '1' },
  });
  open();
  await Promise.all(holders);
  expect((await small.request('GET', '/v1/one')).status).toBe(200);
});

async function behindProxy(env = {}) {
  const url = new URL(app.env.DATABASE_URL);
  const proxy = await startProxy({ port: Number(url.port) });
  url.port = String(proxy.port);
  // Without workers, whatever the proxy catches is the test's own.
  return {
    proxy,
    cutOff: await startApp({ controllers }, { ...env, WORKERS: 'off', DATABASE_URL: url.href }),
  };
}

test('a Postgres that falls silent gives 503, and its connections are not used again', async () => {
  const { proxy, cutOff } = await behindProxy({
    DATABASE_STATEMENT_TIMEOUT_MS: '500',
    DATABASE_POOL_SIZE: '2',
  });
  const pool = cutOff.app.get(Database);
  // Opens both connections, and shows that a lifted timeout ends with its transaction.
  await Promise.all(
    [1, 2].map(() => pool.transaction((manager) => manager.query('SET LOCAL statement_timeout = 0'))),
  );
  const both = () =>
    Promise.all([
      cutOff.request('GET', '/v1/one'),
      cutOff.request('POST', '/v1/payments', { body: { amount: 4 } }),
    ]);

  const silence = proxy.drop();
  expect((await both()).map(({ body }) => body.code)).toEqual([
    'database_unavailable',
    'database_unavailable',
  ]);
  silence.release();
  expect(countStatuses(await both())).toEqual({ 200: 1, 201: 1 });
  expect(await paymentsOf(4)).toHaveLength(1);
});

test('a transaction that lifts the statement timeout may outlast the deadline', async () => {
  const hasty = await startApp({}, { ...app.env, DATABASE_STATEMENT_TIMEOUT_MS: '100' });
  const rows = await hasty.app.get(Database).transaction(async (manager) => {
    await manager.query('SET LOCAL statement_timeout = 0');
    return manager.query('SELECT 1 AS done FROM pg_sleep(2.3)');
  });
  expect(rows).toEqual([{ done: 1 }]);
});

test('a lost Postgres connection gives 503, and the next request works', async () => {
  const { proxy, cutOff } = await behindProxy();
  const held = proxy.hold();
  const reply = cutOff.request('POST', '/v1/payments', { body: { amount: 3 } });
  await held.hit;
  proxy.disconnect();
  held.release();
  expect((await reply).body).toMatchObject({ status: 503, code: 'database_unavailable' });
  expect((await cutOff.request('GET', '/v1/one')).status).toBe(200);
});

test('simultaneous requests with one idempotency key run once and get one answer', async () => {
  const { replies } = await database.transaction(async (manager) => {
    await manager.query('LOCK TABLE payments');
    const replies = Promise.all([1, 2, 3, 4, 5].map(() => pay(10, 'together')));
    await expect.poll(lockWaiters).toHaveLength(5);
    return { replies };
  });
  expect(countStatuses(await replies)).toEqual({ 201: 5 });
  expect(new Set((await replies).map(({ body }) => JSON.stringify(body))).size).toBe(1);
  expect(await paymentsOf(10)).toHaveLength(1);
});

test('a key with another body gives 422, an overlong key 400, and no key no protection', async () => {
  await pay(20, 'reused');
  expect((await pay(21, 'reused')).body).toMatchObject({ status: 422, code: 'idempotency_key_reused' });
  expect((await pay(21, 'k'.repeat(256))).status).toBe(400);
  await Promise.all([pay(21), pay(21)]);
  expect(await paymentsOf(21)).toHaveLength(2);
});

test('failed work leaves its key unused, and scopes do not share keys', async () => {
  const once = (scope: string, work: () => Promise<string>) =>
    app.app.get(Idempotency).once({ scope, key: 'k', fingerprint: 1 }, work);
  await expect(once('a', () => Promise.reject(new Error('declined')))).rejects.toThrow('declined');
  expect(await once('a', async () => 'first')).toBe('first');
  expect(await once('b', async () => 'second')).toBe('second');
  expect(await once('a', async () => 'third')).toBe('first');
});

test('a key is kept for 24 hours, then forgotten and removed', async () => {
  const age = (time: string) =>
    database.query('UPDATE idempotency_keys SET expires_at = expires_at - $1::interval', [time]);
  await Promise.all([pay(30, 'old'), pay(31, 'older')]);
  await age('23 hours 55 minutes');
  expect((await pay(32, 'old')).status).toBe(422);
  await age('5 minutes');
  expect((await pay(32, 'old')).status).toBe(201);
  expect(await database.query('SELECT key FROM idempotency_keys')).toEqual([{ key: 'old' }]);
});
