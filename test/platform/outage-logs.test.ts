import { test } from 'vitest';
import { localPostgres } from '../../tools/servers/find.js';
import { freePort } from '../../tools/servers/ports.js';
import { afterFile } from '../support/cleanup.js';
import { startRedis } from '../support/redis.js';
import { scratchPath } from '../support/scratch.js';
import { type Service, startService } from '../support/service.js';
import { countStatuses } from './app.js';

const VISITOR = { headers: { 'x-visitor-id': crypto.randomUUID() } };

/** A function that gives the context and level of each line from now on, but for those of index builds. */
function follow(service: Service) {
  const records = () =>
    service
      .logs()
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  const known = records().length;
  return () =>
    records()
      .slice(known)
      .filter(({ message }) => !/^Built from Postgres/.test(message))
      .map(({ level, context }) => `${context} ${level}`)
      .sort();
}

const many = async (send: (index: number) => Promise<{ status: number }>) =>
  countStatuses(await Promise.all(Array.from({ length: 50 }, (_, index) => send(index))));

test.concurrent(
  'a Redis outage is two lines for the library’s connection, and two for BullMQ’s',
  async ({ expect }) => {
    const redis = await startRedis();
    const service = await startService({ REDIS_URL: redis.url });
    const lines = follow(service);

    await redis.stop();
    expect(await many(() => service.request('PATCH', '/v1/me/session', { ...VISITOR, body: {} }))).toEqual({
      503: 50,
    });
    expect(await many((index) => service.request('GET', `/v1/products?minPrice=${index}`))).toEqual({
      200: 50,
    });
    await redis.start();

    await expect.poll(lines).toEqual(['Queues log', 'Queues warn', 'Redis:state log', 'Redis:state warn']);
  },
);

test.concurrent('a Postgres outage is two lines', async ({ expect }) => {
  const postgres = localPostgres({
    folder: scratchPath(),
    port: await freePort(),
    password: 'test',
    throwAway: true,
  });
  afterFile(() => postgres.discard());
  await postgres.start();
  const service = await startService({ DATABASE_URL: postgres.url });
  const lines = follow(service);

  await postgres.stop();
  expect(await many((index) => service.request('GET', `/v1/products/thing-${index}`))).toEqual({ 503: 50 });
  expect(await many(() => service.request('GET', '/health/ready'))).toEqual({ 503: 50 });
  await postgres.start();

  await expect.poll(lines).toEqual(['Postgres log', 'Postgres warn']);
});
