import { setTimeout as sleep } from 'node:timers/promises';
import { Controller, Get, Logger } from '@nestjs/common';
import { test, vi } from 'vitest';
import { Public } from '@hotshelf/platform';
import { barrier } from '../support/barrier.js';
import { hasFeature } from '../support/features.js';
import { startPostgres } from '../support/postgres.js';
import { startRedis } from '../support/redis.js';
import { type Service, startService } from '../support/service.js';
import { countStatuses, startApp } from './app.js';

const hasQueues = ['imports', 'sales'].some(hasFeature);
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
      .filter(({ message }) => !message.startsWith('Built from Postgres'))
      .map(({ level, context }) => `${context} ${level}`)
      .sort();
}

const many = async (send: (index: number) => Promise<{ status: number }>) =>
  countStatuses(await Promise.all(Array.from({ length: 50 }, (_, index) => send(index))));

test.concurrent.runIf(hasFeature('visitor-session') && hasQueues)(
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
  const postgres = await startPostgres();
  const service = await startService({ DATABASE_URL: postgres.url });
  const lines = follow(service);

  await postgres.stop();
  expect(await many((index) => service.request('GET', `/v1/products/thing-${index}`))).toEqual({ 503: 50 });
  expect(await many(() => service.request('GET', '/health/ready'))).toEqual({ 503: 50 });
  await postgres.start();

  await expect.poll(lines).toEqual(['Postgres log', 'Postgres warn']);
});

test.concurrent('overload is two lines, and the requests that it slowed are two more', async ({ expect }) => {
  const gate = barrier();
  let held = 0;
  @Public()
  @Controller()
  class SlowController {
    @Get('slow')
    slow() {
      held++;
      return gate.opened;
    }
  }
  const { request } = await startApp(
    { controllers: [SlowController] },
    { MAX_REQUESTS_IN_FLIGHT: '100', WORKERS: 'off' },
  );
  const lines: string[] = [];
  for (const level of ['log', 'warn', 'error'] as const) {
    vi.spyOn(Logger.prototype, level).mockImplementation(function (this: any) {
      lines.push(`${this.context} ${level}`);
    });
  }
  const send = () => request('GET', '/v1/slow');

  const admitted = Promise.all([many(send), many(send)]);
  await expect.poll(() => held).toBe(100);
  expect(await many(send)).toEqual({ 503: 50 });
  await sleep(1000); // What makes a request slow.
  gate.open();
  expect(await admitted).toEqual([{ 200: 50 }, { 200: 50 }]);

  await expect
    .poll(() => lines)
    .toEqual(['503 overloaded warn', 'Slow requests warn', '503 overloaded log', 'Slow requests log']);
});
