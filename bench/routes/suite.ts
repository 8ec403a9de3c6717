// Every read over REST, and the bulk work, as one shop grows. SIZES=1000,100000 chooses sizes, and SEED=2 other queries.
import { CacheService } from '../../libs/redis/src/index.js';
import { seededRandom } from '../../test/support/seeded-random.mjs';
import { type BulkWork, growAndTime, printBulkWork } from '../bulk/bulk-work.js';
import { startHotshelf } from '../harness/hotshelf.js';
import { bearer } from '../shop/bearer.js';
import { currentShop } from '../shop/shop.js';
import { startShop } from '../shop/start-shop.js';
import { addActivity, FOLLOWER } from './activity.js';
import { reads } from './reads.js';
import { printReads, type TimedReads } from './report.js';
import { sampler } from './samples.js';
import { printStarvation } from './starvation.js';
import { timeRead } from './timing.js';

const SIZES = (process.env.SIZES ?? '1000,100000,1000000').split(',').map(Number);
const SEED = Number(process.env.SEED ?? 1);
const QUERIES_PER_READ = 31;
const FIRST_PRODUCTS = 200;

if (
  SIZES.length < 2 ||
  !SIZES.every((size, index) => size % 100 === 0 && size > (SIZES[index - 1] ?? FIRST_PRODUCTS))
)
  throw new Error(
    `SIZES must be two or more rising multiples of 100 above ${FIRST_PRODUCTS}, such as 1000,100000.`,
  );
if (!Number.isInteger(SEED) || SEED < 1) throw new Error('SEED must be a whole number of 1 or more.');

export async function observe(redisUrl: string): Promise<void> {
  const stopShop = await startShop(redisUrl, FIRST_PRODUCTS);
  try {
    await addActivity();
    const [bulkWork, timedReads]: [BulkWork[], TimedReads[]] = [[], []];
    for (const products of SIZES) {
      bulkWork.push(await growAndTime(products));
      // Code that is not yet compiled would make the smallest size look slow.
      if (timedReads.length === 0) await timeReads(10);
      timedReads.push(await timeReads(QUERIES_PER_READ));
      console.log(`${products.toLocaleString('en')} products: timed by ${process.uptime().toFixed(0)} s.`);
    }
    printReads(timedReads);
    await printStarvation(await sampler(seededRandom(SEED)));
    printBulkWork(bulkWork);
  } finally {
    await stopShop();
  }
}

async function timeReads(queries: number): Promise<TimedReads> {
  const { products, redisUrl, namespace } = currentShop();
  const app = await startHotshelf({ url: redisUrl, namespace });
  const random = seededRandom(SEED);
  const sample = await sampler(random);
  const rows: TimedReads['rows'] = [];
  for (const read of reads(random, { headers: await bearer(FOLLOWER) }))
    rows.push({ ...read, ...(await timeRead(read, sample, app.get(CacheService), queries)) });
  await app.close();
  return { products, rows };
}
