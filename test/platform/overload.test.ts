import { request } from 'node:http';
import { All, Controller, Get } from '@nestjs/common';
import { expect, test } from 'vitest';
import { Database, Public } from '@hotshelf/platform';
import { barrier } from '../support/barrier.js';
import { countStatuses, startApp } from './app.js';

const LIMIT = 100;

async function startBusyApp() {
  const { open, opened } = barrier();
  const held = { count: 0 };

  @Public()
  @Controller()
  class SampleController {
    constructor(private readonly database: Database) {}

    @All('slow')
    async slow() {
      held.count++;
      await opened;
    }

    @Get('quick')
    quick() {}

    @Get('query')
    query() {
      return this.database.query('SELECT 1');
    }
  }

  const env = { MAX_REQUESTS_IN_FLIGHT: String(LIMIT), DATABASE_POOL_SIZE: '2', WORKERS: 'off' };
  const app = await startApp({ controllers: [SampleController] }, env);
  const database = app.app.get(Database);
  return {
    ...app,
    database,
    open,
    holds: (count: number) => expect.poll(() => held.count).toBe(count),
    status: async (path: string) => (await app.request('GET', path)).status,
    exhaustPool: () => Promise.all([1, 2].map(() => database.transaction(() => opened))),
  };
}

const times = <T>(length: number, start: () => T) => Array.from({ length }, start);
const OVERLOADED = { status: 503, headers: { 'retry-after': '1' }, body: { code: 'overloaded' } };

test('past the limit a request gets 503 at once, even if the earlier callers have hung up', async () => {
  const app = await startBusyApp();
  const callers = times(LIMIT, () =>
    request(`${app.url}/v1/slow`)
      .on('error', () => {})
      .end(),
  );
  await app.holds(LIMIT);
  for (const caller of callers) caller.destroy();

  expect(await app.status('/health/ready')).toBe(200);
  expect(await app.request('GET', '/v1/slow')).toMatchObject(OVERLOADED);
  app.open();
  const replies = await Promise.all(times(LIMIT, () => app.request('GET', '/v1/slow')));
  expect(countStatuses(replies)).toEqual({ 200: LIMIT });
});

test('senders that never finish their bodies hold no places', async () => {
  const app = await startBusyApp();
  const headers = { 'content-type': 'application/json', 'content-length': 2_000_000, expect: '100-continue' };
  const senders = times(LIMIT, () =>
    request(`${app.url}/v1/slow`, { method: 'POST', headers }).on('error', () => {}),
  );
  await Promise.all(senders.map((sender) => new Promise((resolve) => sender.on('continue', resolve))));
  expect(await app.status('/v1/quick')).toBe(200);
  for (const sender of senders) sender.destroy();
});

test('large bodies are refused by their total size, while reads go on', async () => {
  const app = await startBusyApp();
  const body = JSON.stringify('').padEnd(2 * 1024 * 1024);
  const post = () =>
    app.request('POST', '/v1/slow', { body, headers: { 'content-type': 'application/json' } });
  const replies = times(64, post);
  await app.holds(64);

  expect(await post()).toMatchObject(OVERLOADED);
  expect(await app.status('/v1/quick')).toBe(200);
  app.open();
  expect(countStatuses([...(await Promise.all(replies)), await post()])).toEqual({ 200: 65 });
});

test('a small body of no stated length counts as small', async () => {
  const app = await startBusyApp();
  const post = () =>
    fetch(`${app.url}/v1/slow`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: new Blob(['{}']).stream(),
      duplex: 'half',
    });
  const replies = times(LIMIT, post);
  await app.holds(LIMIT);
  app.open();
  expect(countStatuses(await Promise.all(replies))).toEqual({ 200: LIMIT });
});

test('only a quarter of the limit may wait for the pool, and readiness does not', async () => {
  const app = await startBusyApp();
  const holders = app.exhaustPool();
  await new Promise(setImmediate);
  expect(await app.status('/health/ready')).toBe(200);

  const queries = Promise.allSettled(times(LIMIT, () => app.database.query('SELECT 1')));
  await new Promise(setImmediate);
  app.open();
  await holders;
  expect((await queries).filter(({ status }) => status === 'fulfilled')).toHaveLength(LIMIT / 4);
});

test('once one caller has waited in vain for the pool, the next does not wait', async () => {
  const app = await startBusyApp();
  const holders = app.exhaustPool();
  expect(await app.status('/v1/query')).toBe(503);

  // A caller that waited would get one of the connections that come free here.
  const next = Promise.allSettled([app.database.query('SELECT 1')]);
  await new Promise(setImmediate);
  app.open();
  await holders;
  expect(await next).toMatchObject([{ status: 'rejected' }]);
  expect(await app.status('/v1/query')).toBe(200);
});
