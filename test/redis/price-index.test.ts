import { type PriceChange, PriceIndexService, type PricePageQuery } from '@hotshelf/redis';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { startRedis } from '../support/redis.js';
import { deployment, inspect, startReplica } from './support.js';

const MAX = Number.MAX_SAFE_INTEGER;

async function start(options = deployment({ timeout: '5s' })) {
  const { app, redis } = await startReplica(options);
  const prices = app.get(PriceIndexService);
  const ids = async (query: Partial<PricePageQuery> = {}) =>
    (await prices.page('shop', { limit: 100, ...query })).items.map(({ id }) => id);
  return { prices, ids, key: (name: string) => redis.keyspace('price-index').grouped('shop', name) };
}

const item = (id: string, price: number | null, version = 1) => ({ id, price, version });

it('pages, counts and sizes agree with a plain model after any writes, in any order', async () => {
  const { prices } = await start();
  const id = fc.constantFrom('a', 'ab', 'b', 'a|b', '0', ' "\\\n', 'é', '\uffff', '😀');
  const price = fc.constantFrom(0, 9, 10, 15, 16, MAX - 1, MAX);
  const category = fc.constantFrom('', 'a', 'a|', 'a\0', 'a/b', '{ж}', 'long'.repeat(100));
  const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 2 });
  const change = fc.record({
    id,
    version: fc.constantFrom(0, 1, 2, 9, 10, MAX - 1, MAX),
    price: fc.option(price),
    categories: fc.array(category, { maxLength: 4 }),
  });
  const query = fc.record({
    category: maybe(category),
    minPrice: maybe(price),
    maxPrice: maybe(price),
    descending: fc.boolean(),
    after: maybe(fc.record({ id, price })),
    limit: fc.integer({ min: 1, max: 4 }),
  });
  const order = (a: any, b: any) => a.price - b.price || Buffer.compare(Buffer.from(a.id), Buffer.from(b.id));

  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(fc.array(change), query)), async (steps) => {
      await prices.clear('shop');
      const model = new Map<string, PriceChange>();
      for (const [changes, asked] of steps) {
        await prices.write('shop', changes);
        for (const each of changes) {
          if (each.version > (model.get(each.id)?.version ?? -1)) model.set(each.id, each);
        }
        const present = [...model.values()].filter((each) => each.price !== null);
        const sign = asked.descending ? -1 : 1;
        const band = present
          .filter((each) => asked.category === undefined || each.categories!.includes(asked.category))
          .map((each) => ({ id: each.id, price: each.price! }))
          .filter((each) => each.price >= (asked.minPrice ?? 0) && each.price <= (asked.maxPrice ?? MAX))
          .sort((a, b) => sign * order(a, b));
        const rest = band.filter((each) => !asked.after || sign * order(each, asked.after) > 0);

        expect(await prices.page('shop', asked)).toEqual({
          items: rest.slice(0, asked.limit),
          next: rest.length > asked.limit ? rest[asked.limit - 1] : undefined,
        });
        expect(await prices.count('shop', asked)).toBe(band.length);
        expect(await prices.size('shop')).toBe(present.length);
      }
    }),
    { seed: 6, numRuns: 200 },
  );
});

it.each([false, true])(
  'a cursor loses and repeats nothing among equal prices while items come and go (descending: %s)',
  async (descending) => {
    const { prices } = await start();
    const steady = Array.from({ length: 51 }, (_, n) => `item-${String(n).padStart(2, '0')}`);
    await prices.write(
      'shop',
      steady.map((id) => item(id, 999)),
    );
    const seen: string[] = [];
    let after;
    do {
      const page = await prices.page('shop', { limit: 5, descending, after });
      seen.push(...page.items.map(({ id }) => id));
      after = page.next;
      // The cursor's own item goes, and others arrive at both ends.
      await prices.write('shop', [
        item(seen.at(-1)!, null, 2),
        item(`a-${seen.length}`, 999),
        item(`z-${seen.length}`, 999),
      ]);
    } while (after);
    expect(seen.filter((id) => id.startsWith('item'))).toEqual(descending ? steady.toReversed() : steady);
    expect(new Set(seen).size).toBe(seen.length);
  },
);

it('a large write, and items in many categories, are applied whole', async () => {
  const { prices } = await start();
  const categories = Array.from({ length: 1500 }, (_, n) => `c${n}`);
  const changes = Array.from({ length: 1000 }, (_, n) => ({
    ...item(`item-${n}`, n),
    categories: n % 400 === 0 ? categories : ['c0'],
  }));
  await prices.write('shop', changes);
  expect(await prices.count('shop', { category: 'c0' })).toBe(1000);
  expect(await prices.count('shop', { category: 'c1499' })).toBe(3);
});

it('a removal holds off older changes for ten minutes, and then leaves nothing behind', async () => {
  const { prices, ids, key } = await start();
  const client = inspect();
  await prices.clear('shop');
  await prices.write('shop', [item('gone', null, 2), item('back', null, 2)]);
  await prices.write('shop', [item('gone', 5, 1), item('back', 5, 3)]);
  expect(await ids()).toEqual(['back']);
  expect(await client.zrange(key('tombstones'), '0', '-1')).toEqual(['gone']);
  expect(Number(await client.zscore(key('tombstones'), 'gone')) - Date.now()).toBeGreaterThan(590_000);

  await client.zincrby(key('tombstones'), -600_001, 'gone');
  await prices.write('shop', [item('back', 6, 4)]);
  expect(await client.hkeys(key('items'))).toEqual(['back']);
  expect(await prices.size('shop')).toBe(1);
});

it.each(['entries', 'items', 'tombstones', 'marker'])(
  'the size is unknown once the key of %s is lost, whatever is written next',
  async (name) => {
    const { prices, key } = await start();
    await prices.clear('shop');
    await prices.write('shop', [item('a', 1), item('b', 2), item('c', null)]);
    expect(await prices.size('shop')).toBe(2);
    await inspect().del(key(name));
    await prices.write('shop', [item('a', 3, 2), item('d', 4)]);
    expect(await prices.size('shop')).toBeUndefined();
  },
);

it('bad arguments are refused by name, and nothing of that write is applied', async () => {
  const { prices, ids } = await start();
  const write = (bad: object) => prices.write('shop', [item('good', 1), { ...item('a', 1), ...bad }]);
  for (const price of [-1, 1.5, NaN, MAX + 1]) await expect(write({ price })).rejects.toThrow(/^price must/);
  for (const id of ['', 'a\0b', '\ud800', 'x'.repeat(256)])
    await expect(write({ id })).rejects.toThrow(/^id must/);
  await expect(write({ version: -1 })).rejects.toThrow(/^version must/);
  const categories = Array.from({ length: 1501 }, (_, n) => `c${n}`);
  await expect(write({ categories })).rejects.toThrow(/at most 1500 categories/);
  for (const limit of [0, 251]) await expect(ids({ limit })).rejects.toThrow(/^limit must/);
  await expect(ids({ minPrice: 0.5 })).rejects.toThrow(/^minPrice must/);
  await expect(ids({ after: { id: 'a', price: -1 } })).rejects.toThrow(/^after.price must/);
  expect(await ids()).toEqual([]);
});

it('rejects while Redis is down, and does not claim to be empty', async () => {
  const server = await startRedis();
  const { prices, ids } = await start(deployment({ url: server.url }));
  await server.stop();
  for (const call of [ids, () => prices.count('shop'), () => prices.write('shop', [item('a', 1)])]) {
    await expect(call()).rejects.toMatchObject({ code: 'REDIS_UNAVAILABLE' });
  }
});
