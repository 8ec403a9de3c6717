import { ThrottlerStorageRedisService } from '@nest-lab/throttler-storage-redis';
import { Redis } from 'ioredis';
import assert from 'node:assert/strict';
import { RateLimiterRedis } from 'rate-limiter-flexible';
import { RateLimitService, type Algorithm } from '../../libs/redis/src/index.js';
import type { Comparison, Contender } from '../harness/comparison.js';
import { newPrefix, startHotshelf } from '../harness/hotshelf.js';
import { peerClient } from '../harness/peer-client.js';
import { printTable } from '../../tools/table.js';

// More clients than callers, taken in turn, and a limit that none reaches: a refusal from memory would
// flatter us.
const CLIENTS = Array.from({ length: 10_000 }, (_, index) => `203.0.${index >> 8}.${index & 255}`);
const LIMIT = 10_000;
const WINDOW_SECONDS = 86_400;

interface Library {
  consume(client: string): Promise<unknown>;
  /** Makes one more request, and tells how many the client has left. */
  remaining(client: string): Promise<number>;
  close(): unknown;
}

type Start = (redisUrl: string) => Promise<Library>;

function hotshelf(algorithm: Algorithm): Start {
  return async (url) => {
    const app = await startHotshelf({ url });
    const limiter = app.get(RateLimitService);
    const consume = (key: string): ReturnType<RateLimitService['consume']> =>
      limiter.consume({ name: 'api', key, limit: LIMIT, window: '1d', algorithm });
    return { consume, remaining: async (key) => (await consume(key)).remaining, close: () => app.close() };
  };
}

function flexible(enableAutoPipelining: boolean): Start {
  return async (url) => {
    const storeClient = await peerClient(url, enableAutoPipelining);
    const limiter = new RateLimiterRedis({
      storeClient,
      keyPrefix: newPrefix(),
      points: LIMIT,
      duration: WINDOW_SECONDS,
    });
    return {
      consume: (key) => limiter.consume(key),
      remaining: async (key) => (await limiter.consume(key)).remainingPoints,
      close: () => storeClient.disconnect(),
    };
  };
}

function throttler(enableAutoPipelining: boolean): Start {
  return async (url) => {
    const redis = await peerClient(url, enableAutoPipelining);
    const storage = new ThrottlerStorageRedisService(redis as Redis);
    const name = newPrefix();
    const consume = (key: string): Promise<{ totalHits: number }> =>
      storage.increment(key, WINDOW_SECONDS * 1000, LIMIT, WINDOW_SECONDS * 1000, name);
    return {
      consume,
      remaining: async (key) => LIMIT - (await consume(key)).totalHits,
      close: () => redis.disconnect(),
    };
  };
}

const OURS = {
  fixed: { 'Hotshelf, fixed window': hotshelf('fixed-window') },
  bucket: { 'Hotshelf, token bucket': hotshelf('token-bucket') },
  log: { 'Hotshelf, sliding log': hotshelf('sliding-log') },
};
const ALL_OURS = { ...OURS.fixed, ...OURS.bucket, ...OURS.log };

// Both are fixed windows.
const PEERS = {
  'rate-limiter-flexible': flexible(false),
  'rate-limiter-flexible, auto-pipelined': flexible(true),
  "throttler's Redis storage": throttler(false),
  "throttler's Redis storage, auto-pipelined": throttler(true),
};

function against(ours: Record<string, Start>): Record<string, Contender> {
  const contender =
    (start: Start): Contender =>
    async (redisUrl) => {
      const library = await start(redisUrl);
      let checks = 0;
      return {
        operate: (index) => library.consume(CLIENTS[index % CLIENTS.length]!),
        verify: async (operations) => {
          const used = LIMIT - (await library.remaining(CLIENTS[0]!)) - ++checks;
          // A bucket gets a token back every 8.64 s.
          const uncounted = Math.ceil(operations / CLIENTS.length) - used;
          assert.ok(
            uncounted >= 0 && uncounted <= process.uptime() / 8.64,
            `${uncounted} requests went uncounted`,
          );
        },
      };
    };
  return Object.fromEntries(
    Object.entries({ ...ours, ...PEERS }).map(([name, start]) => [name, contender(start)]),
  );
}

export const comparisons: Comparison[] = [
  { title: 'Fixed window', callers: 64, target: 4, contenders: against(OURS.fixed) },
  { title: 'Token bucket', callers: 64, target: 3, contenders: against(OURS.bucket) },
  { title: 'Sliding log', callers: 64, target: 2, contenders: against(OURS.log) },
  { title: 'Limiter, one caller', callers: 1, target: 1, contenders: against(ALL_OURS) },
];

/** Redis's own growth, so that keys, expiries and the tables that hold them all count. */
export async function observe(redisUrl: string): Promise<void> {
  const redis = new Redis(redisUrl);
  const usedBytes = async (): Promise<number> => {
    const report = await redis.info('memory');
    const field = (name: string): number => Number(new RegExp(`^${name}:(\\d+)`, 'm').exec(report)?.[1]);
    return field('used_memory') - field('mem_clients_normal');
  };
  const rows: string[][] = [];
  for (const [name, start] of Object.entries({ ...ALL_OURS, ...PEERS })) {
    if (name.includes('pipelined')) continue;
    await redis.flushall();
    const library = await start(redisUrl);
    await library.consume('warm-up');
    const before = await usedBytes();
    const row = [name];
    for (let request = 1; request <= 100; request++) {
      for (let first = 0; first < CLIENTS.length; first += 100) {
        await Promise.all(CLIENTS.slice(first, first + 100).map((client) => library.consume(client)));
      }
      if (request === 1 || request === 100)
        row.push(String(Math.round(((await usedBytes()) - before) / CLIENTS.length)));
    }
    rows.push(row);
    await library.close();
  }
  redis.disconnect();
  printTable(['Redis bytes per client', 'After 1 request', 'After 100'], rows);
}
