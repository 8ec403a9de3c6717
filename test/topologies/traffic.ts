import { CACHE_CHANNEL, isRedisUnavailable, script, type CacheService } from '@hotshelf/redis';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { expect } from 'vitest';
import { eventually } from '../redis/support.js';

export const increment = script({ counter: 'key' }).returning<number>(`return redis.call('INCR', counter)`);

/** Repeats `step` until `stop`, which resolves with the numbers of the steps that Redis acknowledged. */
export function repeat(step: (number: number) => Promise<unknown>) {
  const acknowledged: number[] = [];
  let isRunning = true;
  const running = (async () => {
    for (let number = 0; isRunning; number++) {
      await step(number).then(
        () => acknowledged.push(number),
        (error: unknown) => expect(error).toSatisfy(isRedisUnavailable),
      );
      await new Promise(setImmediate);
    }
    return acknowledged;
  })();
  return { acknowledged, stop: () => ((isRunning = false), running) };
}

/** Two replicas and a price. `check` waits until one holds it in memory, then changes it through the other. */
export function sharedPrice(reader: CacheService, writer: CacheService) {
  let price = 0;
  const read = () => reader.getOrLoad('price', () => price, { ttl: '1m', tags: ['prices'] });
  async function change() {
    price++;
    await writer.invalidate({ tags: ['prices'] });
    expect(await read()).toBe(price);
  }
  async function check() {
    let tier: string | undefined;
    const listener = (event: any) => (tier = event.tier);
    subscribe(CACHE_CHANNEL, listener);
    await eventually(async () => expect([await read(), tier]).toEqual([price, 'memory']));
    unsubscribe(CACHE_CHANNEL, listener);
    await change();
  }
  return { change, check };
}
