import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Deferred } from '../../libs/redis/src/core/deferred.js';
import type { Comparison, Contender } from '../harness/comparison.js';
import { newPrefix } from '../harness/hotshelf.js';
import { printTable } from '../../tools/table.js';
import { LIBRARIES, type Setup } from './libraries.js';
import { product, type Product } from './product.js';

// More keys than callers, taken in turn, so that no two callers ever share a read.
const KEYS = Array.from({ length: 1000 }, (_, index) => `product:${index}`);

function contenders(tiers: Setup['tiers'], outcome: 'hit' | 'miss'): Record<string, Contender> {
  const usesRedis = tiers === 'redis' || tiers === 'both';
  const libraries = Object.entries(LIBRARIES).filter(([name]) => usesRedis || !name.includes('pipelined'));
  return Object.fromEntries(
    libraries.map(([name, start]): [string, Contender] => [
      name,
      async (redisUrl) => {
        const cache = await start({ redisUrl, prefix: newPrefix(), tiers });
        let loads = 0;
        const load = async (key: string): Promise<Product> => (loads++, product(key));
        for (const key of KEYS) await cache.read(key, load);
        return {
          operate: (index) =>
            cache.read(outcome === 'hit' ? KEYS[index % KEYS.length]! : `new:${index}`, load),
          verify: async (operations) => {
            const [first, second] = [await cache.read(KEYS[0]!, load), await cache.read(KEYS[0]!, load)];
            assert.deepEqual(first, product(KEYS[0]!));
            if (tiers === 'copied') assert.notEqual(first, second, `${name} shares its value`);
            assert.equal(
              loads,
              KEYS.length + (outcome === 'hit' ? 0 : operations),
              `${name}'s count of loads`,
            );
          },
        };
      },
    ]),
  );
}

export const comparisons: Comparison[] = [
  { title: 'Memory hit, immutable value', callers: 64, target: 4, contenders: contenders('shared', 'hit') },
  { title: 'Memory hit, own copy', callers: 64, target: 2, contenders: contenders('copied', 'hit') },
  { title: 'Redis hit', callers: 64, target: 2, contenders: contenders('redis', 'hit') },
  { title: 'Miss and fill', callers: 64, target: 2, contenders: contenders('redis', 'miss') },
  { title: 'Redis hit, one caller', callers: 1, target: 1, contenders: contenders('redis', 'hit') },
];

/** A load reads 100 and stalls; another replica writes 200 and invalidates; the load then ends. */
export async function observe(redisUrl: string): Promise<void> {
  const rows: string[][] = [];
  for (const [name, start] of Object.entries(LIBRARIES)) {
    const setup = { redisUrl, prefix: newPrefix(), tiers: 'both' } as const;
    const [reader, writer] = [await start(setup), await start(setup)];
    const [hasRead, mayReturn] = [new Deferred<void>(), new Deferred<void>()];
    const slowRead = reader.read('price', () => (hasRead.resolve(), mayReturn.promise.then(() => 100)));
    await hasRead.promise;
    await writer.invalidate('price');
    await sleep(200); // Time for a bus that publishes without waiting.
    mayReturn.resolve();
    await slowRead;

    const prices = [await reader.read('price', async () => 200), await writer.read('price', async () => 200)];
    rows.push([name, ...prices.map((price) => (price === 200 ? 'new price' : 'STALE'))]);
    await Promise.all([reader.close(), writer.close()]);
  }
  printTable(['Read after a slow load and an invalidation', "Loader's replica", "Writer's replica"], rows);
}
