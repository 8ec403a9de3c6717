import { Redis } from 'ioredis';
import { setTimeout as sleep } from 'node:timers/promises';
import { currentShop } from '../shop/shop.js';

/** The name of the copy from which the shop serves an index, once it has built one. */
export async function liveCopy(index: string): Promise<string> {
  const { redisUrl, namespace } = currentShop();
  const redis = new Redis(redisUrl);
  try {
    for (; ; await sleep(100)) {
      const state = await redis.get(`${namespace}:index:{index:${index}}`);
      const { live } = JSON.parse(state ?? '{}') as { live?: { copy: string } };
      if (live) return live.copy;
    }
  } finally {
    redis.disconnect();
  }
}
