import { Redis } from 'ioredis';
import { beforeAll, expect, test } from 'vitest';
import { createDatabase } from '../support/postgres.js';
import { startProxy } from '../support/proxy.js';
import { startRedis } from '../support/redis.js';
import { startApp, type TestApp } from './app.js';

let redis: Awaited<ReturnType<typeof startRedis>>;
let postgres: Awaited<ReturnType<typeof startProxy>>;
let app: TestApp;
beforeAll(async () => {
  redis = await startRedis();
  const url = new URL(await createDatabase());
  postgres = await startProxy({ port: Number(url.port) });
  url.port = String(postgres.port);
  app = await startApp({}, { REDIS_URL: redis.url, DATABASE_URL: url.href });
});

const ready = () => app.request('GET', '/health/ready');
const expectRecovery = () => expect.poll(async () => (await ready()).body.status).toBe('ok');

test('a thousand readiness checks open no Redis connection', async () => {
  await expectRecovery();
  const observer = new Redis(redis.url);
  const connectionsEver = async () =>
    /total_connections_received:(\d+)/.exec(await observer.info('stats'))![1];
  const before = await connectionsEver();
  for (let round = 0; round < 100; round++) await Promise.all(Array.from({ length: 10 }, ready));
  expect(await connectionsEver()).toBe(before);
  observer.disconnect();
});

test.for([
  ['stopped', 'stop', 'start'],
  ['frozen', 'freeze', 'thaw'],
] as const)('a %s Redis makes the service degraded until it returns', async ([, fault, mend]) => {
  await redis[fault]();
  // Redis is mended only after the reply, so the reply cannot have waited for it.
  const reply = await ready();
  await redis[mend]();

  expect(reply).toMatchObject({
    status: 200,
    body: {
      status: 'degraded',
      details: { postgres: { status: 'up' }, redis: { message: 'redis is down' } },
    },
  });
  await expectRecovery();
});

test('without Postgres the service is alive but not ready', async () => {
  const silence = postgres.hold();
  const reply = await ready();
  const live = await app.request('GET', '/health/live');
  silence.release();

  expect(reply).toMatchObject({
    status: 503,
    headers: { 'retry-after': '1' },
    body: { code: 'not_ready', details: { postgres: { status: 'down' } } },
  });
  expect(live.status).toBe(200);
  await expectRecovery();
});
