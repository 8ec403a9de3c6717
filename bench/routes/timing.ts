import type * as CacheEntries from '../../apps/product-service/src/catalog/cache-entries.js';
import type { CacheService } from '../../libs/redis/src/index.js';
import { built } from '../shop/built.js';
import { callShop } from '../shop/shop.js';
import type { Read } from './reads.js';
import type { Sample } from './samples.js';

const { cardKey, listTags, productKey } = await built<typeof CacheEntries>('catalog/cache-entries');

/** A slow read stops short of its queries. */
const MS_PER_READ = 2000;

export interface Timings {
  coldMs: number[];
  warmMs: number[];
}

async function elapsedMs(request: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await request();
  return performance.now() - startedAt;
}

/**
 * Sends each query three times: to warm Postgres's buffers and learn which products it shows; with those and every
 * list dropped from both tiers of the cache; and once more.
 */
export async function timeRead(
  read: Read,
  sample: () => Sample,
  cache: CacheService,
  count: number,
): Promise<Timings> {
  // All drawn first, so that stopping short does not change the queries of the next read.
  const queries = Array.from({ length: count }, () => {
    const product = sample();
    return { product, path: read.path(product, sample()), call: read.call?.() };
  });
  const timings: Timings = { coldMs: [], warmMs: [] };
  const endsAt = performance.now() + MS_PER_READ;
  for (const { product, path, call } of queries) {
    const request = (): Promise<{ items?: { id?: string }[] } | undefined> => callShop(path, call);
    const shown = (await request())?.items?.flatMap(({ id }) => id ?? []) ?? [];
    await cache.invalidate({ keys: [productKey(product.handle), ...shown.map(cardKey)], tags: listTags([]) });
    timings.coldMs.push(await elapsedMs(request));
    timings.warmMs.push(await elapsedMs(request));
    if (performance.now() > endsAt) break;
  }
  return timings;
}
