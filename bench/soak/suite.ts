// The storefront mix on two replicas at a steady rate, to show that memory does not grow with requests.
import { Redis } from 'ioredis';
import { setTimeout as sleep } from 'node:timers/promises';
import { printTable } from '../../tools/table.js';
import type { Comparison } from '../harness/comparison.js';
import { scrape } from '../shop/metrics.js';
import { startReplica } from '../shop/replica.js';
import { currentShop } from '../shop/shop.js';
import { startShop } from '../shop/start-shop.js';
import { storefrontMix } from '../shop/storefront-mix.js';

const PRODUCTS = 2000;
const CALLERS = 16;
const REQUESTS_PER_SECOND = 1000;
/** While the caches and the visitors' histories fill. */
const WARM_UP_MINUTES = 2;
const MINUTES = 10;
const SAMPLE_MS = 2000;

export const comparisons: Comparison[] = [];

export function setUp(redisUrl: string): Promise<() => Promise<void>> {
  return startShop(redisUrl, PRODUCTS);
}

export async function observe(redisUrl: string): Promise<void> {
  const second = await startReplica(currentShop());
  const replicas = [currentShop().url, second.url];
  const redis = new Redis(redisUrl);
  const send = await storefrontMix(replicas);
  const startedAt = performance.now();
  let [sent, isOver] = [0, false];

  const callers = Array.from({ length: CALLERS }, async () => {
    while (!isOver) {
      await sleep(Math.max(0, startedAt + (sent++ * 1000) / REQUESTS_PER_SECOND - performance.now()));
      await send();
    }
  });
  const rows: string[][] = [];
  for (let minute = 1 - WARM_UP_MINUTES; minute <= MINUTES; minute++) {
    const lowest = await lowestForAMinute(() => sampleBytes(replicas, redis));
    if (minute >= 0) {
      rows.push([
        String(minute),
        sent.toLocaleString('en'),
        ...lowest.map((bytes) => (bytes / 1e6).toFixed(1)),
      ]);
    }
  }
  isOver = true;
  await Promise.all(callers);
  redis.disconnect();
  await second.stop();
  printTable(['Minute', 'Requests', 'Heap 1, MB', 'Resident 1', 'Heap 2', 'Resident 2', 'Redis'], rows);
}

/** The lowest of each figure, since garbage comes and goes and only a leak lifts the floor. */
async function lowestForAMinute(sample: () => Promise<number[]>): Promise<number[]> {
  let lowest = await sample();
  for (const endsAt = performance.now() + 60_000; performance.now() < endsAt; await sleep(SAMPLE_MS)) {
    lowest = (await sample()).map((bytes, index) => Math.min(bytes, lowest[index]!));
  }
  return lowest;
}

async function sampleBytes(replicas: string[], redis: Redis): Promise<number[]> {
  const metrics = await Promise.all(replicas.map(scrape));
  return [
    ...metrics.flatMap((sum) => [sum('nodejs_heap_size_used_bytes'), sum('process_resident_memory_bytes')]),
    Number(/^used_memory:(\d+)/m.exec(await redis.info('memory'))![1]),
  ];
}
