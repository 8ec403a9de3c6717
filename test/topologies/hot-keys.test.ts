import { Injectable } from '@nestjs/common';
import fc from 'fast-check';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Cached, type CacheOptions, type RedisModuleOptions } from '@hotshelf/redis';
import { deployment, eventually, startReplica } from '../redis/support.js';
import { barrier } from '../support/barrier.js';
import { startProxy } from '../support/proxy.js';
import { type RedisNode, startCluster, startSentinel, startSingle } from '../support/topologies.js';

const COPIES = { ttl: '10m', tags: ['lists'], copies: 16 } as const;
const LAGGING = { ttl: '10m', tags: ['lists'], fromReplicas: true } as const;
const NO_MEMORY = { cache: { memoryBytes: 0 } };

/** How many reads each node answers while `work` runs. */
async function readsOn(nodes: RedisNode[], work: () => Promise<unknown>) {
  for (const { client } of nodes) await client.config('RESETSTAT');
  await work();
  const reports = await Promise.all(nodes.map(({ client }) => client.info('commandstats')));
  return reports.map((report) => Number(/cmdstat_mget:calls=(\d+)/.exec(report)?.[1] ?? 0));
}

const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);

async function offsetOf(nodes: RedisNode[]) {
  const reports = await Promise.all(nodes.map(({ client }) => client.info('replication')));
  return sum(reports.map((report) => Number(/master_repl_offset:(\d+)/.exec(report)![1])));
}

/** Two processes that cache one price. */
async function startShop(options: RedisModuleOptions, second = options) {
  const [reader, writer] = [await startReplica(second), await startReplica(options)];
  const source = { price: 1 };
  const load = vi.fn<() => number>(() => source.price);
  const read = (how: CacheOptions) => reader.cache.getOrLoad('home', load, how);
  /** One after another, since reads at the same time share a fetch. Gives the different answers. */
  const readOften = async (how: CacheOptions, times = 300) => {
    const answers = new Set<number>();
    for (let turn = 0; turn < times; turn++) answers.add(await read(how));
    return [...answers];
  };
  return { reader, writer, source, load, read, readOften };
}

let cluster: Awaited<ReturnType<typeof startCluster>>;
let sentinel: Awaited<ReturnType<typeof startSentinel>>;
beforeAll(async () => {
  // No test here wants a failover.
  [cluster, sentinel] = await Promise.all([
    startCluster({ failAfterMs: 30_000 }),
    startSentinel({ failAfterMs: 30_000 }),
  ]);
});

describe('copies', () => {
  const onCluster = () => deployment({ url: cluster.url, ...NO_MEMORY });

  test('spread a key over every master with one command a read, and one load', async () => {
    const { readOften, load } = await startShop(onCluster());
    const masters = await cluster.masters();
    const options = { ...COPIES, copies: 64 };
    await readOften(options, 1500);

    const counts = await readsOn(masters, () => readOften(options));
    expect(sum(counts)).toBe(300);
    expect(Math.min(...counts)).toBeGreaterThan(30);
    expect(load).toHaveBeenCalledTimes(1);
    // Without copies: the entry, its tag, and the tag that every entry has.
    const plain = await readsOn(masters, () => readOften({ ttl: '10m', tags: ['lists'] }));
    expect(sum(plain)).toBe(900);
  });

  test('give what a plain variable would, whoever invalidates the key or a tag', async () => {
    const { reader, writer, source, readOften } = await startShop(onCluster());
    const step = fc.record({
      by: fc.constantFrom(0, 1),
      targets: fc.constantFrom({ keys: ['home'] }, { tags: ['lists'] }),
      reads: fc.integer({ min: 1, max: 20 }),
      fromReplicas: fc.boolean(),
    });
    await fc.assert(
      fc.asyncProperty(step, async ({ by, targets, reads, fromReplicas }) => {
        source.price++;
        await [reader, writer][by]!.cache.invalidate(targets);
        expect(await readOften({ ...COPIES, copies: 3, fromReplicas }, reads)).toEqual([source.price]);
      }),
      { seed: 8, numRuns: 100, endOnFailure: true },
    );
  });

  test('do not keep a slow load’s value past a later invalidation', async () => {
    const { reader, writer, source, readOften, load } = await startShop(onCluster());
    await readOften(COPIES);
    await writer.cache.invalidate({ keys: ['home'] });
    const gate = barrier();
    const slow = reader.cache.getOrLoad('home', () => gate.wait().then(() => 1), COPIES);
    await gate.reached;
    source.price = 2;
    await writer.cache.invalidate({ keys: ['home'] });
    gate.open();
    await slow;
    expect(await readOften(COPIES)).toEqual([2]);
    expect(load).toHaveBeenCalledTimes(2);
  });

  test('are not served by a process that cannot hear invalidations', async () => {
    const server = await startSingle();
    const proxy = await startProxy(server.nodes[0]!);
    const options = deployment({ url: server.url, ...NO_MEMORY });
    const { writer, source, readOften } = await startShop(options, { ...options, url: proxy.url });
    await readOften(COPIES);
    proxy.hold(/subscribe/i, 'replies');
    source.price = 2;
    await writer.cache.invalidate({ tags: ['lists'] });
    expect(await readOften(COPIES)).toEqual([2]);
  });

  test('work on a method, expire in Redis, and are refused past 64', async () => {
    @Injectable()
    class Pages {
      @Cached({ ttl: '1m', key: () => 'home', copies: 4 })
      async home() {
        return new Date(0);
      }
    }
    const options = onCluster();
    const { app } = await startReplica(options, { providers: [Pages] });
    for (let turn = 0; turn < 100; turn++) expect(await app.get(Pages).home()).toEqual(new Date(0));
    for (const copy of [0, 1, 2, 3]) {
      const key = `${options.namespace}:cache:home|${copy}`;
      expect(await (await cluster.masterOf(key)).client.ttl(key)).toBeGreaterThan(30);
    }
    expect(() => Cached({ ttl: '1m', copies: 65 })).toThrow('copies must be a whole number from 1 to 64');
  });
});

describe.for(['Cluster', 'Sentinel'])('reads from replicas, with %s,', (name) => {
  async function startWarm(extra: Partial<RedisModuleOptions> = NO_MEMORY) {
    const servers = name === 'Cluster' ? cluster : sentinel;
    const shop = await startShop(deployment({ url: servers.url, ...extra }));
    const [masters, replicas] = [await servers.masters(), await servers.replicas()];
    await shop.writer.cache.getOrLoad('home', shop.load, LAGGING);
    await eventually(async () => expect(shop.reader.redis.cacheReplicas()).toBeDefined());
    const written = await offsetOf(masters);
    await eventually(async () => expect(await offsetOf(replicas)).toBeGreaterThanOrEqual(written));
    return { ...shop, masters, replicas };
  }

  test('leave the masters alone', async () => {
    const { masters, replicas, readOften, load } = await startWarm();
    const onReplicas = await readsOn(replicas, async () => {
      expect(sum(await readsOn(masters, () => readOften(LAGGING)))).toBe(0);
    });
    expect(sum(onReplicas)).toBe(name === 'Cluster' ? 900 : 300);
    expect(load).toHaveBeenCalledTimes(1);
  });

  test('may lag, but pass the old value on to no other read, nor to a read of copies', async () => {
    const { replicas, writer, source, read, readOften } = await startWarm({});
    // A replica applies nothing from its master while writes are paused.
    onTestFinished(async () => {
      for (const { client } of replicas) await client.call('CLIENT', 'UNPAUSE');
    });
    for (const { client } of replicas) await client.call('CLIENT', 'PAUSE', 20_000, 'WRITE');
    source.price = 2;
    await writer.cache.invalidate({ keys: ['home'] });

    expect(await read(LAGGING)).toBe(1);
    expect(await Promise.all([read(LAGGING), read({ ...LAGGING, fromReplicas: false })])).toEqual([1, 2]);
    expect(await readOften({ ...COPIES, fromReplicas: true })).toEqual([2]);
  });

  test('go to the master while the replicas are frozen, without opening its breaker', async () => {
    const { replicas, reader, readOften, load } = await startWarm();
    const onDown = vi.fn<() => void>();
    reader.redis.cache.on('down', onDown);
    for (const replica of replicas) replica.freeze();
    try {
      expect(await readOften(LAGGING, 20)).toEqual([1]);
    } finally {
      for (const replica of replicas) replica.thaw();
    }
    expect(load).toHaveBeenCalledTimes(1);
    expect(onDown).not.toHaveBeenCalled();
    await eventually(async () =>
      expect(sum(await readsOn(replicas, () => readOften(LAGGING, 1)))).toBeGreaterThan(0),
    );
  });
});
