import { CACHE_CHANNEL, type CacheService } from '@hotshelf/redis';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { barrier } from '../support/barrier.js';
import { startProxy } from '../support/proxy.js';
import { startRedis } from '../support/redis.js';
import { deployment, eventually, inspect, startReplica } from './support.js';

const options = { ttl: '5m', tags: ['prices'] } as const;
const BY_KEY_AND_TAG = [{ keys: ['price'] }, { tags: ['prices'] }];

/** A one-row database whose next read can be paused after it has seen the row. */
function database() {
  const db = {
    price: 100,
    pause: undefined as ReturnType<typeof barrier> | undefined,
    pauseNextLoad: () => (db.pause = barrier()),
    load: vi.fn<() => Promise<number>>(async () => {
      const { price, pause } = db;
      db.pause = undefined;
      await pause?.wait();
      return price;
    }),
    read: (cache: CacheService) => cache.getOrLoad('price', db.load, options),
  };
  return db;
}

/** Reads until the answer comes from this replica's memory. */
async function warm(read: () => Promise<unknown>) {
  let tier;
  const listener = (event: any) => (tier = event.tier);
  subscribe(CACHE_CHANNEL, listener);
  await eventually(async () => {
    await read();
    expect(tier!).toBe('memory');
  });
  unsubscribe(CACHE_CHANNEL, listener);
}

describe.each(BY_KEY_AND_TAG)('after invalidating %j', (targets) => {
  it('a slow load cannot bring the old value back, in either tier of any replica', async () => {
    const shop = deployment();
    const [a, b] = [await startReplica(shop), await startReplica(shop)];
    const db = database();
    const pause = db.pauseNextLoad();
    const slow = db.read(a.cache);
    await pause.reached;

    db.price = 200;
    expect(await b.cache.invalidate(targets)).toEqual({ confirmed: true });
    expect(await db.read(a.cache)).toBe(200);
    pause.open();
    expect(await slow).toBe(100);

    const late = await startReplica(shop);
    expect([await db.read(a.cache), await db.read(b.cache), await db.read(late.cache)]).toEqual([
      200, 200, 200,
    ]);
    expect(db.load).toHaveBeenCalledTimes(2);
  });

  it('a slow background refresh cannot either', async () => {
    const shop = deployment();
    const { cache } = await startReplica(shop);
    const db = database();
    const read = () => cache.getOrLoad('price', db.load, { ...options, ttl: '300ms', staleFor: '5m' });
    await read();
    const pause = db.pauseNextLoad();
    await eventually(async () => {
      expect(await read()).toBe(100);
      expect(db.load).toHaveBeenCalledTimes(2);
    });

    db.price = 200;
    await cache.invalidate(targets);
    pause.open();
    await db.load.mock.results[1]!.value;
    expect([await read(), await read()]).toEqual([200, 200]);
  });

  it('a read made while the invalidation was on its way leaves no old copy in memory', async () => {
    const server = await startRedis();
    const proxy = await startProxy(server);
    const shop = deployment({ url: server.url, timeout: '10s' });
    const [a, b] = [await startReplica({ ...shop, cacheUrl: proxy.url }), await startReplica(shop)];
    const db = database();
    await warm(() => db.read(a.cache));

    db.price = 200;
    const delay = proxy.hold(/unlink/i);
    const invalidation = a.cache.invalidate(targets);
    await delay.hit;
    expect(await db.read(b.cache)).toBe(100);
    const during = db.read(a.cache);
    delay.release();
    await Promise.all([invalidation, during]);
    expect([await db.read(a.cache), await db.read(b.cache)]).toEqual([200, 200]);
  });
});

describe("another replica's memory", () => {
  async function pair() {
    const server = await startRedis();
    const proxy = await startProxy(server);
    const shop = deployment({ url: server.url });
    const [a, b] = [await startReplica(shop), await startReplica({ ...shop, url: proxy.url })];
    const db = database();
    await a.cache.invalidate({ keys: ['price'] }); // Outlasts the wait that a new bus imposes.
    await warm(() => db.read(b.cache));
    db.price = 200;
    return { a, b, db, proxy, server, client: inspect(server.url) };
  }

  it.each(['shop', undefined])('is emptied when the update returns, with namespace %s', async (namespace) => {
    const shop = { url: (await startRedis()).url, namespace };
    const [a, b] = [await startReplica(shop), await startReplica(shop)];
    const db = database();
    for (let price = 1; price <= 50; price++) {
      await Promise.all([db.read(a.cache), db.read(b.cache)]);
      db.price = price;
      await a.cache.invalidate({ keys: ['price'] });
      expect(await db.read(b.cache)).toBe(price);
    }
  });

  it('is not served while its subscription is silently dropped, and it subscribes again', async () => {
    const { a, b, db, proxy, client } = await pair();
    const subscribers = async () => String(await client.client('LIST', 'TYPE', 'PUBSUB')).match(/\bid=\d+/g)!;
    const before = await subscribers();
    const fault = proxy.drop(/subscribe/i, 'replies');
    await a.cache.invalidate({ keys: ['price'] });
    expect(await db.read(b.cache)).toBe(200);

    await eventually(async () => expect((await subscribers()).some((id) => !before.includes(id))).toBe(true));
    fault.release();
    await warm(() => db.read(b.cache));
    expect(await db.read(b.cache)).toBe(200);
  });

  it('is emptied when one invalidation was lost and later markers were not', async () => {
    const { a, b, db, proxy } = await pair();
    const fault = proxy.drop(/subscribe/i);
    const publish = vi.spyOn(a.redis.state, 'run');
    const invalidation = a.cache.invalidate({ keys: ['price'] });
    await eventually(() => expect(JSON.stringify(publish.mock.calls)).toContain('notice'));
    await Promise.all([fault.hit, ...publish.mock.results.map(({ value }) => value)]);
    await b.redis.state.ping();
    fault.release();
    await invalidation;
    expect(await db.read(b.cache)).toBe(200);
  });

  it('is waited for when a flush has erased the list of holders', async () => {
    const { a, b, db, proxy, client } = await pair();
    proxy.hold();
    await client.flushall();
    await a.cache.invalidate({ keys: ['price'] });
    expect(await db.read(b.cache)).toBe(200);
  });

  it('is not waited for once it has shut down, even just as it renews its lease', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const shop = deployment();
    const [a, b, client] = [await startReplica(shop), await startReplica(shop), inspect()];
    const holders = async () =>
      (await client.hkeys(`${a.redis.namespace}:cache-state:{bus}`)).filter((f) => f[0] === '@');
    expect(await holders()).toHaveLength(2);
    vi.advanceTimersByTime(350); // Past one renewal, and short of any deadline.
    await b.app.close();
    expect(await holders()).toHaveLength(1);
  });

  it('lets no reader join a load that an unheard invalidation overtook', async () => {
    const { a, b, db, proxy } = await pair();
    await a.cache.invalidate({ keys: ['price'] });
    const pause = db.pauseNextLoad();
    const slow = db.read(b.cache);
    await pause.reached;
    proxy.drop(/subscribe/i);
    db.price = 300;
    await a.cache.invalidate({ keys: ['price'] });
    const second = db.read(b.cache);
    pause.open();
    expect([await slow, await second]).toEqual([200, 300]);
  });

  it('cannot pass an old value to an outer entry through a nested read', async () => {
    const { a, b, db, proxy } = await pair();
    const delay = proxy.hold(/subscribe/i);
    const invalidation = a.cache.invalidate({ keys: ['price', 'total'] });
    await delay.hit;
    const total = (cache: CacheService) =>
      cache.getOrLoad('total', async () => 2 * (await db.read(cache)), { ttl: '5m' });
    await total(b.cache);
    delay.release();
    await invalidation;
    expect(await total(a.cache)).toBe(400);
  });
});

describe('during and after an outage', () => {
  it.each(['stop', 'freeze'] as const)('reads and writes go on after Redis is made to %s', async (fault) => {
    const server = await startRedis();
    const shop = deployment({ url: server.url });
    const [a, b] = [await startReplica(shop), await startReplica(shop)];
    const db = database();
    await warm(() => db.read(b.cache));

    await server[fault]();
    db.price = 200;
    expect(await a.cache.invalidate({ keys: ['price'] })).toEqual({ confirmed: false });
    expect([await db.read(a.cache), await db.read(b.cache)]).toEqual([200, 200]);

    db.load.mockClear();
    await Promise.all(Array.from({ length: 100 }, () => db.read(b.cache)));
    expect(db.load).toHaveBeenCalledTimes(2);

    await (fault === 'stop' ? server.start() : server.thaw());
    const seen = new Set();
    await warm(async () => seen.add(await db.read(b.cache)));
    expect(seen).toEqual(new Set([200]));
  });

  it('a writer that alone was cut off replays what it owes, or everything if that is too much', async () => {
    const server = await startRedis();
    const proxy = await startProxy(server);
    const shop = deployment({ url: server.url });
    const [a, b] = [await startReplica({ ...shop, url: proxy.url }), await startReplica(shop)];
    const db = database();
    const other = vi.fn<() => string>(() => 'other');

    for (const [count, otherLoads] of [
      [1, 1],
      [60_000, 2],
    ] as const) {
      await warm(() => b.cache.getOrLoad('other', other, { ttl: '5m' }));
      await warm(() => db.read(b.cache));
      const fault = proxy.drop();
      db.price = count;
      const keys = ['price', ...Array.from({ length: count }, (_, index) => `key${index}`)];
      expect(await a.cache.invalidate({ keys })).toEqual({ confirmed: false });
      fault.release();
      proxy.disconnect();
      await eventually(async () => expect(await db.read(b.cache)).toBe(count));
      await b.cache.getOrLoad('other', other, { ttl: '5m' });
      expect(other).toHaveBeenCalledTimes(otherLoads);
    }
  });

  it('nothing is served from a Redis that restarted, since it may have gone back in time', async () => {
    const server = await startRedis();
    const shop = deployment({ url: server.url });
    const a = await startReplica(shop);
    const db = database();
    await db.read(a.cache);
    await a.app.close();
    await server.stop();
    db.price = 200;
    await server.start();
    expect(await inspect(server.url).exists(`${shop.namespace}:cache:price`)).toBe(1);
    expect(await db.read((await startReplica(shop)).cache)).toBe(200);
  });

  it('a Redis out of memory fails no read and hides no write', async () => {
    const server = await startRedis();
    const { cache } = await startReplica(deployment({ url: server.url }));
    const db = database();
    await warm(() => db.read(cache));
    const client = inspect(server.url);
    await client.config('SET', 'maxmemory', '1');
    onTestFinished(() => server.stop());
    db.price = 200;
    await cache.invalidate({ tags: ['prices'] });
    expect(await db.read(cache)).toBe(200);
  });

  it('a full state Redis leaves a cache with a Redis of its own at work', async () => {
    const [state, values] = [await startRedis(), await startRedis()];
    const shop = deployment({ url: state.url, cacheUrl: values.url });
    const [reader, writer] = [await startReplica(shop), await startReplica(shop)];
    const db = database();
    await warm(() => db.read(reader.cache));
    await inspect(state.url).config('SET', 'maxmemory', '1');
    db.price = 200;
    await writer.cache.invalidate({ tags: ['prices'] });
    expect(await db.read(reader.cache)).toBe(200);
    await warm(() => db.read(writer.cache));
  });
});
