import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { deployment, inspect, startReplica } from './support.js';

const ttl = '5m';

/** The value as a miss, two memory hits and a Redis hit return it. */
async function everyWay() {
  const shop = deployment();
  const [a, b] = [await startReplica(shop), await startReplica(shop)];
  let count = 0;
  return async <T>(value: T, immutable = false) => {
    const key = String(count++);
    const load = vi.fn<() => T>(() => value);
    const results = [];
    for (const { cache } of [a, a, a, b]) results.push(await cache.getOrLoad(key, load, { ttl, immutable }));
    expect(load).toHaveBeenCalledTimes(1);
    return results;
  };
}

class Variant {
  product?: Product;
  price = 1299n;
}

class Product {
  variants = [new Variant()];
  createdAt = new Date(0);
  get variantCount() {
    return this.variants.length;
  }
}

it('a hit equals the miss, for any data', async () => {
  const read = await everyWay();
  const anything = fc.anything({
    withBigInt: true,
    withDate: true,
    withMap: true,
    withSet: true,
    withNullPrototype: true,
    withSparseArray: true,
    withTypedArray: true,
    withUnicodeString: true,
  });
  await fc.assert(
    fc.asyncProperty(fc.oneof(anything, fc.jsonValue()), fc.boolean(), async (value, immutable) => {
      for (const result of await read(value, immutable))
        expect(fc.stringify(result)).toBe(fc.stringify(value));
    }),
    { seed: 3, numRuns: 400 },
  );
});

it('buffers, odd numbers and odd text survive', async () => {
  const read = await everyWay();
  for (const value of [
    { file: Buffer.from([0, 255]) },
    [-0, NaN],
    Object.assign([1], { total: 5 }),
    { gone: undefined },
    '\ud800',
    '!',
    '',
    JSON.parse('{"__proto__":{"a":1}}'),
  ]) {
    expect(await read(value)).toStrictEqual([value, value, value, value]);
  }
});

it('instances keep their class, and relations their cycles', async () => {
  const product = new Product();
  product.variants[0]!.product = product;
  for (const hit of await (
    await everyWay()
  )(new Map([['p', product]]))) {
    const copy = hit.get('p')!;
    expect(copy).toStrictEqual(product);
    expect(copy.variantCount).toBe(1);
    expect(copy.variants[0]!.product).toBe(copy);
  }
});

it('a class that this process has not met is a miss', async () => {
  const shop = deployment();
  await (await startReplica(shop)).cache.getOrLoad('k', () => new Product(), { ttl });
  const client = inspect();
  const key = `${shop.namespace}:cache:k`;
  await client.set(key, (await client.get(key))!.replace('Product~', 'Unknown~'));
  expect(await (await startReplica(shop)).cache.getOrLoad('k', () => 'loaded', { ttl })).toBe('loaded');
});

it('two classes of one name are never mistaken for each other', async () => {
  const define = () => class Twin {};
  const [First, Second] = [define(), define()];
  const shop = deployment();
  for (const { cache } of [await startReplica(shop), await startReplica(shop)]) {
    for (const Class of [First, Second, First, Second]) {
      expect(await cache.getOrLoad(String(Class === First), () => new Class(), { ttl })).toBeInstanceOf(
        Class,
      );
    }
  }
});

it('a caller that changes its result harms no other', async () => {
  const { cache } = await startReplica();
  for (const make of [
    () => ({ list: [1] }),
    () => ({ list: [1], at: new Date(0), file: Buffer.from('a') }),
  ]) {
    const read = async () => {
      const result: any = await cache.getOrLoad(String(make), make, { ttl });
      expect(result).toEqual(make());
      result.list.push(2);
      result.at?.setTime(1);
      result.file?.fill(0);
    };
    await Promise.all([read(), read(), read()]);
    await Promise.all([read(), read(), read()]);
  }
});

it("a loader's own object is handed to nobody", async () => {
  const { cache } = await startReplica();
  const defaults = { list: [1] };
  (await cache.getOrLoad('a', () => defaults, { ttl })).list.push(2);
  expect(defaults).toEqual({ list: [1] });
});

it('an immutable value is one deeply frozen object', async () => {
  const [miss, hit] = await (await everyWay())({ list: [1] }, true);
  expect(hit).toBe(miss);
  expect(() => hit!.list.push(2)).toThrow(TypeError);
});

class Wallet {
  #balance = 1;
  read() {
    return this.#balance;
  }
}

it.each([
  [{ items: [{ format: () => '' }] }, 'value.items.0.format is a function'],
  [{ related: Promise.resolve() }, 'value.related is an instance of Promise'],
  [{ link: new URL('https://shop.example') }, 'value.link is an instance of URL'],
  [new Wallet(), 'value is an instance of Wallet, whose state is not in public fields'],
  [[new Error('x')], 'value.0 is an instance of Error'],
])('what cannot make the trip is refused by name: %#', async (value, message) => {
  const { cache } = await startReplica();
  await expect(cache.getOrLoad('k', () => value, { ttl })).rejects.toMatchObject({
    code: 'CACHE_UNSUPPORTED_VALUE',
    message: expect.stringContaining(message),
  });
  expect(await cache.getOrLoad('k', () => 'fine', { ttl })).toBe('fine');
});
