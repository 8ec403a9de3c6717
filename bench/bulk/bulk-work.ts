// Imports, reindexing, boot and admin writes, at whatever sizes a part grows its shop through.
import { Redis } from 'ioredis';
import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { queryOnce } from '../../tools/servers/postgres.js';
import { printTable } from '../../tools/table.js';
import { verdict } from '../harness/verdict.js';
import { asAdmin } from '../shop/admin-writes.js';
import { catalogFile } from '../shop/catalog.js';
import { startReplica } from '../shop/replica.js';
import { callShop, currentShop } from '../shop/shop.js';
import { importOverRest, untilIndexed } from '../shop/start-shop.js';
import { adminWriteRates } from './admin-rates.js';

const MIN_IMPORT_RATE = 5000;
/** In proportion: each product may cost this much more in a catalog ten times as large. */
const MAX_SLOWDOWN = 1.5;
const NEW_IMPORTS = ['Import over REST, new products', '`hotshelf import`, new products'] as const;

export interface BulkWork {
  products: number;
  /** Products or writes per second, by what was done. */
  rates: Record<string, number>;
  bootMs: number;
}

/** Grows the shop to this many products, half over REST and half by command, and times all else at that size. */
export async function growAndTime(products: number): Promise<BulkWork> {
  const shop = currentShop();
  const half = (products - shop.products) / 2;
  const [first, second] = [
    catalogFile(products - half, shop.products),
    catalogFile(products, products - half),
  ];
  const rates: BulkWork['rates'] = {};
  async function time(name: string, count: number, work: () => Promise<void>): Promise<void> {
    const startedAt = performance.now();
    await work();
    rates[name] = (count * 1000) / (performance.now() - startedAt);
    await untilIndexed(shop);
  }

  await time(NEW_IMPORTS[0], half, async () => {
    const { created } = await importOverRest(first);
    if (created !== half) throw new Error(`The import created ${created} products, not ${half}.`);
  });
  await time(NEW_IMPORTS[1], half, () => importByCommand(second, `: ${half} created`));
  process.env.BENCH_SHOP = JSON.stringify({ ...shop, products });
  await time('`hotshelf import`, unchanged', half, () => importByCommand(second, ` ${half} unchanged`));
  await time('Reindex', products, reindex);
  Object.assign(rates, await adminWriteRates());
  await untilIndexed(shop);
  await queryOnce(shop.postgresUrl, 'VACUUM ANALYZE');
  return { products, rates, bootMs: await bootMs() };
}

async function importByCommand(file: string, expectedOutput: string): Promise<void> {
  const { url, adminKey } = currentShop();
  const folder = await mkdtemp(join(tmpdir(), 'hotshelf-bench-'));
  try {
    await writeFile(join(folder, 'catalog.csv'), file);
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ['bin/hotshelf.js', 'import', join(folder, 'catalog.csv')],
      { env: { PORT: new URL(url).port, ADMIN_API_KEY: adminKey } },
    );
    if (!stdout.includes(expectedOutput)) throw new Error(`Expected "${expectedOutput}" in: ${stdout}`);
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** Until every index serves from a new build. */
async function reindex(): Promise<void> {
  const { redisUrl, namespace } = currentShop();
  const redis = new Redis(redisUrl);
  const keys = await redis.keys(`${namespace}:index:*`);
  const builds = async (): Promise<(string | undefined)[]> =>
    (await redis.mget(keys)).map((state) => /"build":(\d+)/.exec(state ?? '')?.[1]);
  const before = await builds();
  await callShop('/v1/admin/reindex', asAdmin('POST'));
  while ((await builds()).some((build, index) => build && build === before[index])) await sleep(20);
  redis.disconnect();
}

/** From starting a replica's process to its first list of products. */
async function bootMs(): Promise<number> {
  const startedAt = performance.now();
  const replica = await startReplica(currentShop());
  await callShop('/v1/products', { replica: replica.url });
  const elapsedMs = performance.now() - startedAt;
  await replica.stop();
  return elapsedMs;
}

/** One column for each size. The targets are judged at the largest, against the one before. */
export function printBulkWork(sizes: BulkWork[]): void {
  const [smaller, largest] = sizes.slice(-2) as [BulkWork, BulkWork];
  const rows = Object.entries(largest.rates).map(([name, rate]) => {
    const slowdown = smaller.rates[name]! / rate;
    return [
      name,
      ...sizes.map(({ rates }) => Math.round(rates[name]!).toLocaleString('en')),
      `${slowdown.toFixed(2)}x (at most ${MAX_SLOWDOWN}x: ${verdict(slowdown <= MAX_SLOWDOWN)})`,
    ];
  });
  printTable(
    ['Per second', ...sizes.map(({ products }) => products.toLocaleString('en')), 'Cost of each, last step'],
    [...rows, ['Boot, in ms', ...sizes.map((size) => size.bootMs.toFixed(0)), '']],
  );
  const slowest = Math.min(...NEW_IMPORTS.map((name) => largest.rates[name]!));
  console.log(
    `\nImport sustains ${Math.round(slowest).toLocaleString('en')} products/s (target ${MIN_IMPORT_RATE.toLocaleString('en')}: ${verdict(slowest >= MIN_IMPORT_RATE)}).`,
  );
}
