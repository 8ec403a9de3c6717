import { Cluster } from 'ioredis';
import type { RedisClient } from '../../libs/redis/src/core/client.js';

type SlowCall = [id: number, at: number, microseconds: number, command: string[]];

/** The slowest call since the last look, of those over a millisecond. It includes any time that Redis was kept off its core. */
export async function slowestCallMs(redis: RedisClient): Promise<number> {
  if (redis instanceof Cluster) return Math.max(...(await Promise.all(redis.nodes().map(slowestCallMs))));
  const calls = (await redis.slowlog('GET', -1)) as SlowCall[];
  await redis.slowlog('RESET');
  return calls.reduce((slowest, [, , microseconds]) => Math.max(slowest, microseconds / 1000), 0);
}

export function formatCallMs(ms: number): string {
  return ms === 0 ? 'under 1 ms' : `${ms.toFixed(1)} ms`;
}
