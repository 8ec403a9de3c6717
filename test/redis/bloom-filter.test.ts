import { BloomFilterService } from '@hotshelf/redis';
import { expect, it, vi } from 'vitest';
import { barrier } from '../support/barrier.js';
import { sharedRedisUrl, startRedis } from '../support/redis.js';
import { deployment, eventually, inspect, startReplica } from './support.js';

const ids = (prefix: string, length: number) => Array.from({ length }, (_, index) => prefix + index);

/** A shop whose lookups ask the filter before the database. */
async function startShop(url: string, rows = ids('product-', 10)) {
  const { app, redis } = await startReplica(deployment({ url, timeout: '5s' }));
  const bloom = app.get(BloomFilterService);
  const filter = bloom.filter({ name: 'products', capacity: 5000, errorRate: 0.01 });
  const table = new Set(rows);
  const query = vi.fn<(id: string) => boolean>((id) => table.has(id));
  const build = (midway = async (): Promise<unknown> => undefined) =>
    filter.build(async function* () {
      yield [...table];
      await midway();
    });
  const exists = async (id: string) => (await filter.mightContain(id)) && query(id);
  return { redis, bloom, filter, table, query, build, exists };
}

async function startOnOwnRedis() {
  const server = await startRedis();
  return { ...(await startShop(server.url)), server, client: inspect(server.url) };
}

it('finds all that exists and keeps about 99% of made-up ids from the database', async () => {
  const { redis, build, exists, query } = await startShop(sharedRedisUrl(), ids('product-', 5000));
  expect(await build()).toBe(true);
  expect(await Promise.all(ids('product-', 5000).map(exists))).not.toContain(false);
  query.mockClear();
  await Promise.all(ids('made-up-', 10_000).map(exists));
  expect(query.mock.calls.length).toBeGreaterThan(60);
  expect(query.mock.calls.length).toBeLessThan(140);
  expect(await inspect().strlen(`${redis.namespace}:bloom:products`)).toBeLessThan(6100);
});

it('says "maybe" while missing, partly built, flushed, resized, unreachable or restarted', async () => {
  const { server, redis, bloom, filter, build, client } = await startOnOwnRedis();
  const answers = [await filter.mightContain('x')];
  const ask = async () => void answers.push(await filter.mightContain('x'));
  await build(ask);
  expect([await filter.mightContain('x'), await filter.isComplete()]).toEqual([false, true]);
  answers.push(await bloom.filter({ name: 'products', capacity: 99 }).mightContain('x'));

  await server.stop();
  await ask();
  await server.start();
  await eventually(() => redis.state.ping());
  await ask();

  expect(await build(() => client.flushall())).toBe(false);
  await ask();
  expect(answers).toEqual([true, true, true, true, true, true]);
});

it('knows an item before its write commits, even if it is rebuilt meanwhile', async () => {
  const { filter, table, build, exists, client } = await startOnOwnRedis();
  await build();
  const commit = barrier();
  const write = filter.add(['new'], () => commit.wait().then(() => table.add('new')));
  await commit.reached;
  expect(await filter.mightContain('new')).toBe(true);
  await client.flushall();
  await build();
  commit.open();
  await write;
  expect(await exists('new')).toBe(true);
});

it('stops a write that it could not record', async () => {
  const { server, filter } = await startOnOwnRedis();
  await server.stop();
  const commit = vi.fn<() => Promise<void>>();
  await expect(filter.add(['new'], commit)).rejects.toMatchObject({ code: 'REDIS_UNAVAILABLE' });
  expect(commit).not.toHaveBeenCalled();
});

it('refuses sizes that make no sense', async () => {
  const { bloom } = await startShop(sharedRedisUrl());
  for (const size of [
    { capacity: 0 },
    { capacity: 1e9 },
    { capacity: 9, errorRate: 0 },
    { capacity: 9, errorRate: 1 },
  ]) {
    expect(() => bloom.filter({ name: 'x', ...size })).toThrow(/capacity must be|errorRate between/);
  }
});
