import { cp, rm } from 'node:fs/promises';
import { Logger } from '@nestjs/common';
import fc from 'fast-check';
import { Redis } from 'ioredis';
import { DataSource } from 'typeorm';
import { expect, test, vi } from 'vitest';
import { Database, Outbox } from '@hotshelf/platform';
import { CacheService, defineStream, RedisService, StreamService } from '@hotshelf/redis';
import { CatalogModule } from '../../apps/product-service/src/catalog/catalog.module.js';
import { productsChanged } from '../../apps/product-service/src/catalog/products/product-events.js';
import { ProductWriter } from '../../apps/product-service/src/catalog/products/product-writer.service.js';
import { ProductsService } from '../../apps/product-service/src/catalog/products/products.service.js';
import { OutboxRelay } from '../../libs/platform/src/outbox/outbox-relay.js';
import { barrier } from '../support/barrier.js';
import { createDatabase } from '../support/postgres.js';
import { startProxy } from '../support/proxy.js';
import { startRedis } from '../support/redis.js';
import { startApp } from './app.js';
import { holdLock, holdMarking } from './locks.js';

const orders = defineStream<unknown>('orders');

async function startOutbox(env: Record<string, string> = {}, imports: any[] = []) {
  const started = await startApp({ imports }, env);
  const [database, outbox, streams] = [
    started.app.get(Database),
    started.app.get(Outbox),
    started.app.get(StreamService),
  ];
  const count = async (where: string) => (await database.query(`SELECT FROM outbox WHERE ${where}`)).length;
  const noneLeft = (where: string) => vi.waitFor(async () => expect(await count(where)).toBe(0), 15_000);
  return {
    ...started,
    database,
    outbox,
    streams,
    publish: (payload: unknown, options = {}) =>
      database.transaction((manager) => outbox.publish(manager, orders, payload, options)),
    consume: (group: string, stream: any = orders, work = async (_payload: any) => {}) => {
      const seen: any[] = [];
      streams.consume(stream, { group }, async (payload) => {
        await work(payload);
        seen.push(payload);
      });
      return seen;
    },
    count,
    relayed: () => noneLeft('due_at IS NOT NULL'),
    emptied: () => noneLeft('true'),
  };
}

async function flush(url: string) {
  const client = new Redis(url);
  await client.flushall();
  client.disconnect();
}

test.concurrent(
  'a consumer finds the product of a slow commit, and hears nothing of a rollback',
  async ({ expect }) => {
    const { app, database, outbox, consume, emptied } = await startOutbox({}, [CatalogModule]);
    const found: boolean[] = [];
    const seen = consume('test', productsChanged, async ({ products }) => {
      for (const { id } of products) found.push((await app.get(ProductsService).find(id)) !== null);
    });
    const create = (price: number, beforeCommit: () => Promise<void>) =>
      database.transaction(async (manager) => {
        await app.get(ProductWriter).save(manager, [{ after: { title: 'Mug', variants: [{ price }] } }]);
        await beforeCommit();
      });
    await expect(create(1, () => Promise.reject(new Error('undone')))).rejects.toThrow('undone');

    const [written, committed] = [barrier(), barrier()];
    const slow = create(2, () => {
      written.open();
      return committed.opened;
    });
    await written.opened;
    // A later row is relayed and deleted first, which is where a cursor would lose the slow one.
    await database.transaction((manager) => outbox.publish(manager, productsChanged, { products: [] }));
    await emptied();
    expect(seen).toEqual([{ products: [] }]);

    committed.open();
    await slow;
    await emptied();
    expect(seen).toMatchObject([{ products: [] }, { products: [{ minPrice: 2 }] }]);
    expect(found).toEqual([true]);
  },
);

test.concurrent(
  "a product's events tell its versions and listed prices, up to its deletion",
  async ({ expect }) => {
    const { admin, consume, emptied } = await startOutbox({}, [CatalogModule]);
    const seen = consume('test', productsChanged);
    const body = { title: 'Mug', variants: [{ price: 5 }] };
    const { id } = (await admin('POST', '/v1/admin/products', { body })).body;
    const edits = [{ variants: [{ price: 4 }] }, { title: 'Mug' }, { title: 'Cup' }, { status: 'draft' }];
    for (const body of edits) await admin('PATCH', `/v1/admin/products/${id}`, { body });
    await admin('DELETE', `/v1/admin/products/${id}`);
    await emptied();
    expect(seen.flatMap(({ products }) => products).sort((a, b) => a.version - b.version)).toEqual([
      { id, version: 1, minPriceBefore: null, minPrice: 5 },
      { id, version: 2, minPriceBefore: 5, minPrice: 4 },
      { id, version: 3, minPriceBefore: 4, minPrice: 4 },
      { id, version: 4, minPriceBefore: 4, minPrice: null },
      { id, version: 5, minPriceBefore: null, minPrice: null },
    ]);
  },
);

test.concurrent('two relays deliver exactly what a replica without workers committed', async ({ expect }) => {
  const web = await startOutbox({ WORKERS: 'off' });
  const [relay] = await Promise.all([1, 2].map(() => startOutbox({ ...web.env, WORKERS: 'on' })));
  const seen = relay!.consume('test');
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('\0', '\ud800', 'null'));
  const writes = fc
    .sample(fc.record({ text, commits: fc.boolean() }), { seed: 5, numRuns: 300 })
    .map((write, n) => ({ n, ...write }));
  const queue = [...writes];
  const writeAll = async () => {
    for (let write; (write = queue.shift());) {
      const transaction = web.database.transaction(async (manager) => {
        await web.outbox.publish(manager, orders, write, { invalidate: { keys: [write.text] } });
        if (!write.commits) throw new Error('undone');
      });
      await transaction.catch((error) => expect(error.message).toBe('undone'));
    }
  };
  await Promise.all([1, 2, 3, 4, 5].map(writeAll));
  await web.emptied();
  expect(seen.sort((a, b) => a.n - b.n)).toEqual(writes.filter(({ commits }) => commits));
});

test.concurrent(
  'an event outside a transaction or too large is refused, and one that no group wants is not kept',
  async ({ expect }) => {
    const { app, outbox, publish, emptied } = await startOutbox();
    await expect(outbox.publish(app.get(DataSource).manager, orders, 1)).rejects.toThrow(
      'outside a transaction',
    );
    await expect(publish('x'.repeat(4_000_000) as never)).rejects.toThrow('at most 4000000 characters');
    await publish(2);
    await emptied();
  },
);

test.concurrent('a row stays until its slowest group has settled it', async ({ expect }) => {
  const { database, outbox, publish, consume, count, emptied } = await startOutbox();
  const released = barrier();
  const [quick, slow] = [consume('quick'), consume('slow', orders, () => released.opened)];
  await publish(1);
  await expect.poll(() => quick).toEqual([1]);
  // Streams are swept in the order of their names.
  await database.transaction((manager) => outbox.publish(manager, defineStream('witness'), 2));
  await expect.poll(() => count(`stream_name = 'witness'`)).toBe(0);
  expect(await count('true')).toBe(1);
  released.open();
  await emptied();
  expect([quick, slow]).toEqual([[1], [1]]);
});

test.concurrent.for(['is flushed', 'restarts with less than it had'])(
  'what was relayed and not yet handled arrives though Redis %s',
  async (fault, { expect }) => {
    const redis = await startRedis();
    const relay = await startOutbox({ REDIS_URL: redis.url });
    // The group exists, but its only consumer runs no workers.
    const web = await startOutbox({ ...relay.env, WORKERS: 'off' });
    web.consume('test');
    await web.streams.status(orders);
    await web.publish(1);
    await web.relayed();
    const client = new Redis(redis.url);
    const files = `${((await client.config('GET', 'dir')) as any).at(-1)}/appendonlydir`;
    client.disconnect();
    await cp(files, `${files}.past`, { recursive: true });
    await web.publish(2);
    await web.relayed();
    await relay.close();

    if (fault === 'is flushed') await flush(redis.url);
    else {
      await redis.stop();
      await rm(files, { recursive: true });
      await cp(`${files}.past`, files, { recursive: true });
      await redis.start();
    }
    const seen = (await startOutbox(relay.env)).consume('test');
    await expect.poll(() => new Set(seen)).toEqual(new Set([1, 2]));
    await web.emptied();
  },
);

test.concurrent.for(['Redis is flushed', 'Postgres is back'])(
  'a dead letter is kept apart, and arrives when %s',
  async (event, { expect }) => {
    const redis = await startRedis();
    const { env, database, streams, publish, emptied } = await startOutbox({ REDIS_URL: redis.url });
    const seen: unknown[] = [];
    streams.consume(orders, { group: 'test', maxAttempts: 1 }, (payload) => {
      if (seen.push(payload) === 1) throw new Error('no database');
    });
    await publish(1);
    await publish(2);
    await emptied();
    const kept = () => database.query('SELECT payload FROM outbox_dead');
    expect(await kept()).toEqual([{ payload: 1 }]);

    if (event === 'Redis is flushed') await flush(redis.url);
    else {
      const outage = await holdLock(env.DATABASE_URL, 'LOCK outbox');
      const cutWaiters = () =>
        database.query(`SELECT query, pg_terminate_backend(pid) FROM pg_stat_activity
          WHERE datname = current_database() AND wait_event = 'relation'`);
      await expect.poll(async () => JSON.stringify(await cutWaiters())).toContain('SELECT stream, epoch');
      await outage.lift();
    }
    await expect.poll(kept).toEqual([]);
    await emptied();
    expect(seen).toEqual([1, 2, 1]);
  },
);

test.concurrent('a stuck relay holds up no other row, and loses its own to another', async ({ expect }) => {
  const stuck = await startOutbox();
  const marking = await holdMarking(stuck.env.DATABASE_URL);
  await stuck.publish('first');
  await marking.reached();
  const other = await startOutbox(stuck.env);
  const seen = other.consume('test');
  await other.publish('second');
  await other.emptied();
  expect(seen.map(String).sort()).toEqual(['first', 'first', 'second']);
  await marking.lift();
});

test.concurrent(
  "events go on while only the cache's Redis is down, and its entries go afterwards",
  async ({ expect }) => {
    const proxy = await startProxy(await startRedis());
    const writer = await startOutbox({ REDIS_CACHE_URL: proxy.url, WORKERS: 'off' });
    const read = (app: typeof writer.app, value: string) =>
      app.get(CacheService).getOrLoad('price', () => value, { ttl: '1h' });
    await read(writer.app, 'old');
    const outage = proxy.drop();
    await writer.publish(1, { invalidate: { keys: ['price'] } });
    await writer.close();

    const relay = await startOutbox({ ...writer.env, WORKERS: 'on' });
    const seen = relay.consume('test');
    await expect.poll(() => seen).toEqual([1]);
    await relay.close();
    outage.release();

    // Neither process that owed the invalidation is left.
    const last = await startOutbox(relay.env);
    await last.emptied();
    expect(await read(last.app, 'new')).toBe('new');
  },
);

test('a commit wakes the relay, which comes through outages of Redis and Postgres in a few lines', async () => {
  const redis = await startRedis();
  const url = new URL(await createDatabase());
  const web = await startOutbox({ DATABASE_URL: url.href, REDIS_URL: redis.url, WORKERS: 'off' });
  const postgres = await startProxy({ port: Number(url.port) });
  url.port = String(postgres.port);
  const relay = await startOutbox({ ...web.env, DATABASE_URL: url.href, WORKERS: 'on' });
  const seen = relay.consume('test');
  const warn = vi.spyOn(Logger.prototype, 'warn');

  await redis.stop();
  await web.publish('without Redis');
  await redis.start();
  await web.emptied();
  await expect.poll(() => web.app.get(RedisService).isUp).toBe(true);

  const listeners = () =>
    web.database.query<{ pid: number }>(
      `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'`,
    );
  const [lost] = await listeners();
  await postgres.cutBeforeReply(/LISTEN/);
  postgres.disconnect();
  await web.publish('without Postgres');
  await web.emptied();
  await expect.poll(async () => (await listeners()).filter(({ pid }) => pid !== lost!.pid)).toHaveLength(1);

  // Polling alone would take a second for each, and so outlast the wait.
  const chain = async () => {
    for (let n = 0; n < 40; n++) {
      await web.publish(n);
      await vi.waitUntil(() => seen.includes(n), { interval: 2, timeout: 15_000 });
    }
  };
  const chained = chain();
  await expect.poll(() => seen).toHaveLength(42);
  await chained;
  const contexts = warn.mock.contexts.map((logger: any) => logger.context);
  warn.mockRestore();
  expect(contexts.filter((name) => /^(Outbox|Postgres)/.test(name))).toEqual(['Postgres']);
});

test('large events are relayed a few at a time, and one larger than a batch goes too', async () => {
  const { app, publish, count } = await startOutbox({ WORKERS: 'off' });
  for (const megabytes of [3, 1.5, 1.5, 1.5, 0]) await publish('x'.repeat(megabytes * 1e6));
  const relay = async () => [await app.get(OutboxRelay).relayBatch(), await count('epoch IS NOT NULL')];
  expect([await relay(), await relay(), await relay()]).toEqual([
    [true, 1],
    [true, 3],
    [false, 5],
  ]);
});
