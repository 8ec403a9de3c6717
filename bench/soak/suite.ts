// The storefront mix on two replicas at a steady rate, to show that memory does not grow with requests.
import { Redis } from 'ioredis';
import { setTimeout as sleep } from 'node:timers/promises';
import { printTable } from '../../tools/table.js';
import { bytesByKind } from '../shop/footprint.js';
import { scrape } from '../shop/metrics.js';
import { startReplica } from '../shop/replica.js';
import { currentShop } from '../shop/shop.js';
import { startShop } from '../shop/start-shop.js';
import { storefrontMix, VISITORS } from '../shop/storefront-mix.js';
import { firstProducts, loadEach, postView, viewBy } from '../shop/views.js';

const PRODUCTS = 2000;
const CALLERS = 16;
const REQUESTS_PER_SECOND = 1000;
/** One lifetime of a cache entry, after which as many expire as are made. */
const WARM_UP_MINUTES = 10;
/** Enough to bring the visitors' histories and the trending boards' votes to their bounds. */
const EARLIER_VIEWS = 150_000;
const MINUTES = 10;
const SAMPLE_MS = 2000;

export function setUp(redisUrl: string): Promise<() => Promise<void>> {
  return startShop(redisUrl, PRODUCTS);
}

export async function observe(redisUrl: string): Promise<void> {
  const products = await firstProducts(PRODUCTS);
  await loadEach(EARLIER_VIEWS, (view) =>
    postView(viewBy(Math.floor((view * VISITORS) / EARLIER_VIEWS), products[view % PRODUCTS]!)),
  );
  const second = await startReplica(currentShop());
  const replicas = [currentShop().url, second.url];
  const redis = new Redis(redisUrl);
  // Back to Redis's default: the long slow log that the other parts read would pass for a leak.
  await redis.config('SET', 'slowlog-max-len', 128);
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
  let kindsBefore = new Map<string, number>();
  for (let minute = 1 - WARM_UP_MINUTES; minute <= MINUTES; minute++) {
    const lowest = await lowestForAMinute(() => sampleBytes(replicas, redis));
    if (minute === 0) kindsBefore = await bytesByKind(redis);
    if (minute >= 0) {
      rows.push([String(minute), sent.toLocaleString('en'), ...lowest.map(megabytes)]);
    }
  }
  isOver = true;
  await Promise.all(callers);
  const kindsAfter = await bytesByKind(redis);
  redis.disconnect();
  await second.stop();
  printTable(['Minute', 'Requests', 'Heap 1, MB', 'Resident 1', 'Heap 2', 'Resident 2', 'Redis'], rows);
  printTable(
    ['Keys in Redis', 'At the start, MB', 'At the end'],
    Array.from(kindsAfter, ([kind, bytes]) => [
      kind,
      megabytes(kindsBefore.get(kind) ?? 0),
      megabytes(bytes),
    ]),
  );
}

function megabytes(bytes: number): string {
  return (bytes / 1e6).toFixed(1);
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
