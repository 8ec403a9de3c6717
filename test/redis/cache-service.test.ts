import { CACHE_CHANNEL } from '@hotshelf/redis';
import fc from 'fast-check';
import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { barrier } from '../support/barrier.js';
import { startRedis } from '../support/redis.js';
import { deployment, eventually, inspect, startReplica } from './support.js';

const ttl = '5m';
const range = (length: number) => Array.from({ length }, (_, index) => String(index));
const loader = <T>(load: (...args: any[]) => T) => vi.fn<(...args: any[]) => T>(load);

function recordEvents() {
  const events: any[] = [];
  const listener = (event: unknown) => events.push(event);
  subscribe(CACHE_CHANNEL, listener);
  onTestFinished(() => void unsubscribe(CACHE_CHANNEL, listener));
  return events;
}

it('behaves like a map with tags, on any replica', async () => {
  const shop = deployment();
  const replicas = [
    await startReplica(shop),
    await startReplica(shop),
    await startReplica({ ...shop, cache: { memoryBytes: 0 } }),
  ];
  const tagsOf = (key: string) => [`parity${Number(key) % 2}`, `half${Number(key) >> 2}`];
  const step = fc.record({
    replica: fc.nat(2),
    key: fc.constantFrom(...range(8)),
    action: fc.constantFrom('read', 'read', 'read', 'key', 'tag'),
  });
  const model = new Map<string, number>();
  let version = 0;
  await fc.assert(
    fc.asyncProperty(step, async ({ replica, key, action }) => {
      const { cache } = replicas[replica]!;
      if (action === 'key') {
        model.delete(key);
        await cache.invalidate({ keys: [key] });
        return;
      }
      if (action === 'tag') {
        const tag = tagsOf(key)[replica % 2]!;
        for (const held of model.keys()) if (tagsOf(held).includes(tag)) model.delete(held);
        await cache.invalidate({ tags: [tag] });
        return;
      }
      if (!model.has(key)) model.set(key, ++version);
      const fresh = version++;
      expect(await cache.getOrLoad(key, () => fresh, { ttl, tags: tagsOf(key) })).toBe(model.get(key));
    }),
    { seed: 7, numRuns: 1500, endOnFailure: true },
  );
});

it('keeps namespaces apart', async () => {
  const { url } = await startRedis();
  const [shop, eu] = [
    await startReplica({ url, namespace: 'shop' }),
    await startReplica({ url, namespace: 'shop-eu' }),
  ];
  const load = loader(() => 1);
  await eu.cache.getOrLoad('k', load, { ttl, tags: ['t'] });
  await shop.cache.invalidate({ keys: ['k'], tags: ['t'] });
  await eu.cache.getOrLoad('k', load, { ttl, tags: ['t'] });
  await (await startReplica({ url, namespace: 'shop-eu' })).cache.getOrLoad('k', load, { ttl, tags: ['t'] });
  expect(load).toHaveBeenCalledTimes(1);
});

it('reports misses, loads, hits by tier and errors', async () => {
  const shop = deployment();
  const [a, b] = [await startReplica(shop), await startReplica(shop)];
  const events = recordEvents();
  for (const { cache } of [a, a, b]) await cache.getOrLoad('k', () => 1, { ttl });
  const error = new Error('no database');
  await expect(a.cache.getOrLoad('bad', () => Promise.reject(error), { ttl })).rejects.toBe(error);
  expect(events).toEqual([
    { type: 'miss', key: 'k' },
    { type: 'load', key: 'k', durationMs: expect.any(Number) },
    { type: 'hit', key: 'k', tier: 'memory' },
    { type: 'hit', key: 'k', tier: 'redis' },
    { type: 'miss', key: 'bad' },
    { type: 'error', key: 'bad', source: 'loader', error },
  ]);
});

describe('a stampede', () => {
  it('runs the loader once, also when it takes longer than its first lease', async () => {
    const shop = deployment();
    const replicas = [await startReplica(shop), await startReplica(shop)];
    const load = loader(() => new Promise((resolve) => setTimeout(resolve, 2200, 'value')));
    const reads = range(100).map((index) =>
      replicas[Number(index) % 2]!.cache.getOrLoad('k', load, { ttl: '200ms', tags: ['t'] }),
    );
    expect(new Set(await Promise.all(reads))).toEqual(new Set(['value']));
    expect(load).toHaveBeenCalledTimes(1);
  });

  it.each([0, 1])('is taken over by a waiter on replica %i when the loader throws', async (waiter) => {
    const shop = deployment();
    const replicas = [await startReplica(shop), await startReplica(shop)];
    const pause = barrier();
    const failing = replicas[0]!.cache.getOrLoad(
      'k',
      () => pause.wait().then(() => Promise.reject(new Error('boom'))),
      { ttl },
    );
    await pause.reached;
    const load = loader(() => 'value');
    const waiting = range(20).map(() => replicas[waiter]!.cache.getOrLoad('k', load, { ttl }));
    pause.open();
    await expect(failing).rejects.toThrow('boom');
    expect(new Set(await Promise.all(waiting))).toEqual(new Set(['value']));
    expect(load).toHaveBeenCalledTimes(1);
  });

  it('is taken over when the loader is stuck', async () => {
    const server = await startRedis();
    await server.stop();
    const { cache } = await startReplica({ url: server.url });
    void cache.getOrLoad('k', () => new Promise(() => {}), { ttl });
    vi.useFakeTimers({ toFake: ['setTimeout'] });
    const waiting = cache.getOrLoad('k', () => 'value', { ttl });
    vi.advanceTimersByTime(30_000);
    vi.useRealTimers();
    expect(await waiting).toBe('value');
  });

  it('on a failing database makes two attempts, not one per caller', async () => {
    const { cache } = await startReplica();
    const load = loader(() => Promise.reject(new Error('boom')));
    const results = await Promise.allSettled(range(50).map(() => cache.getOrLoad('k', load, { ttl })));
    expect(results.filter(({ status }) => status === 'rejected')).toHaveLength(50);
    expect(load).toHaveBeenCalledTimes(2);
  });
});

describe('expiry', () => {
  it('is spread over the last fifth of the ttl, and comes sooner for what does not exist', async () => {
    const { cache, redis } = await startReplica();
    await Promise.all(range(300).map((key) => cache.getOrLoad(key, () => key, { ttl: '1000s' })));
    const absent = loader((key) => (key === 'null' ? null : undefined));
    for (const key of ['null', 'undefined', 'null', 'undefined']) {
      expect(await cache.getOrLoad(key, () => absent(key), { ttl: '1000s' })).toBe(
        key === 'null' ? null : undefined,
      );
    }
    expect(absent).toHaveBeenCalledTimes(2);

    const client = inspect();
    const left = (key: string) => client.ttl(`${redis.namespace}:cache:${key}`);
    const seconds = await Promise.all(range(300).map(left));
    expect(Math.min(...seconds)).toBeGreaterThan(790);
    expect(Math.min(...seconds)).toBeLessThan(820);
    expect(Math.max(...seconds)).toBeGreaterThan(970);
    expect(Math.max(...seconds)).toBeLessThanOrEqual(1000);
    expect(await left('null')).toBeLessThanOrEqual(10);
  });

  it('in memory is never later than in Redis', async () => {
    const shop = deployment();
    const [a, b] = [await startReplica(shop), await startReplica(shop)];
    await a.cache.getOrLoad('k', () => 'old', { ttl: '600ms' });
    expect(await b.cache.getOrLoad('k', () => 'new', { ttl })).toBe('old');
    const client = inspect();
    await eventually(async () => expect(await client.exists(`${shop.namespace}:cache:k`)).toBe(0));
    expect(await b.cache.getOrLoad('k', () => 'new', { ttl })).toBe('new');
  });

  it('of a hot key is forestalled by one refresh that no reader waits for', async () => {
    const shop = deployment();
    const replicas = [await startReplica(shop), await startReplica(shop)];
    const events = recordEvents();
    let version = 0;
    const read = () =>
      Promise.all(replicas.map(({ cache }) => cache.getOrLoad('k', () => ++version, { ttl: '4s' })));
    await eventually(async () => expect(await read()).toEqual([2, 2]));
    expect(version).toBe(2);
    expect(events.filter(({ type }) => type === 'miss')).toHaveLength(1);
  });

  it('with staleFor serves the old value while the loader fails, but not once it is invalidated', async () => {
    const { cache } = await startReplica();
    const options = { ttl: '50ms', staleFor: '5m' } as const;
    await cache.getOrLoad('k', () => 'old', options);
    const load = loader(() => Promise.reject(new Error('boom')));
    const seen = new Set();
    await eventually(async () => {
      seen.add(await cache.getOrLoad('k', load, options).catch(String));
      expect(load).toHaveBeenCalledTimes(2);
    });
    expect(seen).toEqual(new Set(['old']));
    await cache.invalidate({ keys: ['k'] });
    await expect(cache.getOrLoad('k', load, options)).rejects.toThrow('boom');
  });
});

describe('bookkeeping', () => {
  it('for a tag ends with its entries, and a burst of invalidations is merged', async () => {
    const { url } = await startRedis();
    const { cache } = await startReplica({ url, timeout: '10s' });
    const client = inspect(url);
    await Promise.all(
      range(10_000).map((key) => cache.getOrLoad(key, () => key, { ttl: '1s', tags: ['lists'] })),
    );
    await eventually(async () => expect(await client.keys('app:tag:*')).toEqual([]));
    expect(await client.keys('app:cache:*')).toEqual([]);

    await Promise.all(range(10_000).map((key) => cache.invalidate({ keys: [key], tags: ['lists'] })));
    expect(await client.hget('app:cache-state:{bus}', 'sequence')).toBe('2');
  });

  it('in memory is bounded in bytes, dropping what was used least recently', async () => {
    const { cache } = await startReplica(deployment({ cache: { memoryBytes: 100_000 } }));
    const read = (key: string) => cache.getOrLoad(key, () => 'x'.repeat(10_000), { ttl });
    for (const key of range(10)) await read(key);
    const events = recordEvents();
    for (const key of ['9', '8', '7', '6']) await read(key);
    expect(events.map(({ tier }) => tier)).toEqual(['memory', 'memory', 'memory', 'redis']);
  });
});

describe('getOrLoadMany', () => {
  const squares = () =>
    loader(
      (keys: string[]) => new Map(keys.filter((key) => key !== '7').map((key) => [key, Number(key) ** 2])),
    );

  it('makes one Redis read and one loader call for all that is missing', async () => {
    const { url } = await startRedis();
    const [a, b] = [await startReplica({ url }), await startReplica({ url })];
    const load = squares();
    await a.cache.getOrLoadMany(range(40), load, { ttl });
    await b.cache.getOrLoadMany(range(10), load, { ttl });
    const client = inspect(url);
    await client.config('RESETSTAT');

    const keys = [...range(100), '99'];
    const values = await b.cache.getOrLoadMany(keys, load, { ttl });
    expect(values).toEqual(keys.map((key) => (key === '7' ? undefined : Number(key) ** 2)));
    expect(load.mock.calls).toEqual([[range(40)], [range(100).slice(40)]]);
    expect(await client.info('commandstats')).toContain('cmdstat_mget:calls=1,');
  });

  it('loads each key once when replicas ask for overlapping keys in opposite orders', async () => {
    const shop = deployment();
    const [a, b] = [await startReplica(shop), await startReplica(shop)];
    const load = squares();
    await Promise.all([
      a.cache.getOrLoadMany(range(200), load, { ttl }),
      b.cache.getOrLoadMany(range(300).reverse(), load, { ttl }),
      a.cache.getOrLoadMany(range(250), load, { ttl }),
    ]);
    expect(load.mock.calls.flat(2).sort((x, y) => x - y)).toEqual(range(300));
  });

  it('does not keep a key that was invalidated while it loaded', async () => {
    const { cache } = await startReplica();
    const pause = barrier();
    const answer = (value: string) => (keys: string[]) => new Map(keys.map((key) => [key, value]));
    const slow = cache.getOrLoadMany(['a', 'b'], (keys) => pause.wait().then(() => answer('old')(keys)), {
      ttl,
    });
    await pause.reached;
    await cache.invalidate({ keys: ['a'] });
    pause.open();
    await slow;
    expect(await cache.getOrLoadMany(['a', 'b'], answer('new'), { ttl })).toEqual(['new', 'old']);
  });

  it('makes one loader call while Redis is down', async () => {
    const server = await startRedis();
    const { cache } = await startReplica({ url: server.url });
    await server.stop();
    const load = squares();
    expect(await cache.getOrLoadMany(range(4), load, { ttl })).toEqual([0, 1, 4, 9]);
    expect(load).toHaveBeenCalledTimes(1);
  });

  it('holds up nobody when one of its keys is bad', async () => {
    const { cache } = await startReplica();
    await expect(cache.getOrLoadMany(['a', undefined as never], squares(), { ttl })).rejects.toThrow(
      'must be a string',
    );
    expect(await cache.getOrLoad('a', () => 1, { ttl })).toBe(1);
  });

  it('says what its loader must return', async () => {
    const { cache } = await startReplica();
    await expect(cache.getOrLoadMany(['a'], () => [1] as never, { ttl })).rejects.toThrow(
      'must return a Map',
    );
  });
});

describe('in a transaction', () => {
  it.each(['commits', 'rolls back'])(
    'that %s, reads bypass the cache and invalidations wait',
    async (outcome) => {
      const { cache } = await startReplica();
      await cache.getOrLoad('k', () => 'before', { ttl });
      const pause = barrier();
      const transaction = cache.aroundTransaction(async () => {
        const inside = [
          await cache.getOrLoad('k', () => 'uncommitted', { ttl }),
          await cache.getOrLoad('new', () => 'uncommitted', { ttl }),
        ];
        await cache.aroundTransaction(() => cache.invalidate({ keys: ['other'] }));
        await cache.invalidate({ keys: ['k'] });
        await pause.wait();
        if (outcome === 'rolls back') throw inside;
        return inside;
      });
      await pause.reached;
      const outside = (value: string) =>
        Promise.all(['k', 'new', 'other'].map((key) => cache.getOrLoad(key, () => value, { ttl })));
      expect(await outside('during')).toEqual(['before', 'during', 'during']);
      pause.open();
      expect(await transaction.catch((inside) => inside)).toEqual(['uncommitted', 'uncommitted']);
      expect(await outside('after')).toEqual(['after', 'during', 'after']);
    },
  );

  it('that starts only when awaited, reads bypass the cache too', async () => {
    const { cache } = await startReplica();
    const read = () => cache.getOrLoad('k', () => 'uncommitted', { ttl });
    // oxlint-disable-next-line unicorn/no-thenable -- as a query builder is
    await cache.aroundTransaction(() => ({ then: (resolve, reject) => read().then(resolve, reject) }));
    expect(await cache.getOrLoad('k', () => 'committed', { ttl })).toBe('committed');
  });

  it('work that outlives it invalidates at once', async () => {
    const { cache } = await startReplica();
    const pause = barrier();
    let late;
    await cache.aroundTransaction(
      async () => void (late = pause.wait().then(() => cache.invalidate({ keys: ['k'] }))),
    );
    pause.open();
    await expect(late).resolves.toEqual({ confirmed: true });
  });
});

describe('with a scope', () => {
  const tenant = new AsyncLocalStorage<string>();
  const scoped = () => startReplica(deployment({ cache: { scope: () => tenant.getStore() } }));

  it('keys, tags and shared loads belong to one tenant', async () => {
    const { cache } = await scoped();
    let round = 1;
    const read = (name: string) =>
      tenant.run(name, () =>
        cache.getOrLoad('k', () => `${tenant.getStore()}${round}`, { ttl, tags: ['t'] }),
      );
    expect(await Promise.all([read('a'), read('b')])).toEqual(['a1', 'b1']);
    round = 2;
    await tenant.run('a', () => cache.invalidate({ keys: ['k'], tags: ['t'] }));
    expect(await Promise.all([read('a'), read('b')])).toEqual(['a2', 'b1']);
  });

  it('a call with no tenant throws, unless it is shared on purpose', async () => {
    const { cache } = await scoped();
    await expect(cache.getOrLoad('k', () => 1, { ttl })).rejects.toMatchObject({ code: 'CACHE_NO_SCOPE' });
    await expect(cache.invalidate({ keys: ['k'] })).rejects.toThrow('scope: false');
    await tenant.run('a', () => cache.getOrLoad('k', () => 'private', { ttl }));
    expect(await cache.getOrLoad('@1:a:k', () => 'shared', { ttl, scope: false })).toBe('shared');
  });
});
