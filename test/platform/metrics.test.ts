import { BullModule, getQueueToken } from '@nestjs/bullmq';
import { Controller, Get, Param } from '@nestjs/common';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { Database, Outbox, Public } from '@hotshelf/platform';
import { CacheService, defineStream, RateLimitService, RedisService, StreamService } from '@hotshelf/redis';
import { barrier } from '../support/barrier.js';
import { startRedis } from '../support/redis.js';
import { startApp, type TestApp } from './app.js';

@Public()
@Controller('things')
class ThingsController {
  @Get(':id')
  find(@Param('id') id: string) {
    return { id };
  }
}

const orders = defineStream<number>('orders');
const mailQueue = () => ({ imports: [BullModule.registerQueue({ name: 'mail' })] });

/** Each sample's value, by its name and labels as written. */
async function scrape({ admin }: TestApp, prefix = 'hotshelf_') {
  const { status, body } = await admin('GET', '/metrics');
  expect(status).toBe(200);
  const samples = [...(body as string).matchAll(/^([a-z]\S+) (\S+)$/gm)];
  return Object.fromEntries(
    samples
      .filter(([line]) => line.startsWith(prefix))
      .map(([, name, value]) => [name!.slice(prefix.length), Number(value)]),
  );
}

test('only the admin key opens /metrics, which is Prometheus text with the process’s memory', async () => {
  const service = await startApp({});
  expect((await service.request('GET', '/metrics')).status).toBe(401);
  expect((await service.admin('GET', '/metrics')).headers).toMatchObject({
    'content-type': 'text/plain; version=0.0.4; charset=utf-8',
    'cache-control': 'private, no-store',
  });
  expect((await scrape(service, 'process_')).resident_memory_bytes).toBeGreaterThan(1e7);
});

test('requests are counted by route template, and no path or method adds a label', async () => {
  const service = await startApp({ controllers: [ThingsController] });
  for (const id of [1, 2, 3]) {
    await service.request('GET', `/v1/things/${id}?page=${id}`);
    await service.request('GET', `/nowhere/${id}`);
  }
  for (const method of ['PURGE', 'PROPFIND']) await service.request(method, '/v1/things/1');

  expect(await scrape(service, 'hotshelf_http_requests_total')).toEqual({
    '{route="/v1/things/:id",method="GET",status="200"}': 3,
    '{route="unmatched",method="GET",status="404"}': 3,
    '{route="unmatched",method="other",status="404"}': 2,
  });
  const durations = await scrape(service, 'hotshelf_http_request_duration_seconds_');
  const labels = 'route="/v1/things/:id",method="GET"';
  expect(durations).toMatchObject({
    [`bucket{${labels},le="10"}`]: 3,
    [`bucket{${labels},le="+Inf"}`]: 3,
    [`count{${labels}}`]: 3,
  });
  expect(durations[`sum{${labels}}`]).toBeGreaterThan(0);
});

test('cached reads are counted by tier, and the limiter’s decisions by source', async () => {
  const service = await startApp({});
  const cache = service.app.get(CacheService);
  const limiter = service.app.get(RateLimitService);
  for (let turn = 0; turn < 4; turn++) {
    await cache.getOrLoad('small', () => 1, { ttl: '1m' });
    await limiter.consume({ name: 'test', key: 'a', limit: 2, window: '1m' });
  }
  await expect(cache.getOrLoad('bad', () => Promise.reject(new Error('no')), { ttl: '1m' })).rejects.toThrow(
    'no',
  );

  expect(await scrape(service)).toMatchObject({
    'cache_reads_total{tier="memory"}': 3,
    'cache_reads_total{tier="redis"}': 0,
    'cache_reads_total{tier="loader"}': 2,
    'cache_errors_total{source="loader"}': 1,
    'rate_limit_decisions_total{decision="allowed",source="redis"}': 2,
    'rate_limit_decisions_total{decision="refused",source="redis"}': 1,
    'rate_limit_decisions_total{decision="refused",source="memory"}': 1,
  });
});

test('work that waits in the outbox and in queues is reported', async () => {
  const service = await startApp(mailQueue(), { WORKERS: 'off' });
  const database = service.app.get(Database);
  for (const order of [1, 2]) {
    await database.transaction((manager) => service.app.get(Outbox).publish(manager, orders, order));
  }
  await database.query(`UPDATE outbox SET created_at = now() - interval '1 hour'`);
  const queue = service.app.get(getQueueToken('mail'));
  await expect.poll(() => queue.add('now', {})).toBeDefined();
  await queue.add('later', {}, { delay: 60_000 });

  const samples = await scrape(service);
  expect(samples).toMatchObject({
    'outbox_events{state="unpublished"}': 2,
    'outbox_events{state="dead"}': 0,
    'queue_jobs{queue="mail",state="waiting"}': 1,
    'queue_jobs{queue="mail",state="delayed"}': 1,
  });
  expect(samples.outbox_lag_seconds).toBeCloseTo(3600, -2);
});

test('a stream’s lag and dead letters are reported', async () => {
  const service = await startApp({});
  const streams = service.app.get(StreamService);
  const [reached, gate] = [barrier(), barrier()];
  onTestFinished(gate.open);
  streams.consume(orders, { group: 'mail', concurrency: 1, maxAttempts: 1 }, async (order) => {
    if (order === 1) throw new Error('no address');
    reached.open();
    await gate.opened;
  });
  for (const order of [1, 2, 3, 4]) await streams.publish(orders, order);
  await reached.opened;

  expect(await scrape(service, 'hotshelf_stream_')).toEqual({
    'lag_messages{stream="orders",group="mail",state="undelivered"}': 2,
    'lag_messages{stream="orders",group="mail",state="pending"}': 1,
    'dead_letters{stream="orders"}': 1,
  });
});

test('a scrape answers while neither Redis nor Postgres does, and leaves out what it cannot know', async () => {
  const redis = await startRedis();
  const settings = { REDIS_URL: redis.url, WORKERS: 'off', DATABASE_STATEMENT_TIMEOUT_MS: '600000' };
  const service = await startApp(mailQueue(), settings);
  await service.app.get(StreamService).publish(orders, 1);
  const blocker = new pg.Client(service.env.DATABASE_URL);
  await blocker.connect();
  onTestFinished(() => blocker.end());
  await blocker.query('BEGIN; LOCK outbox');
  await redis.freeze();
  await expect.poll(() => service.app.get(RedisService).isUp).toBe(false);
  await service.app.get(RateLimitService).consume({ name: 'test', key: 'a', limit: 2, window: '1m' });

  const samples = await scrape(service);
  await redis.thaw();
  expect(samples).toMatchObject({
    'backlog_up{source="outbox"}': 0,
    'backlog_up{source="streams"}': 0,
    'backlog_up{source="queues"}': 0,
    'redis_breaker_open{role="state"}': 1,
    'redis_breaker_openings_total{role="state"}': 1,
    'rate_limit_decisions_total{decision="allowed",source="fallback"}': 1,
  });
  expect(Object.keys(samples).filter((name) => /^(outbox|stream|queue)_/.test(name))).toEqual([]);
});
