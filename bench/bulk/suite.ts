// What shoppers notice of an import that runs on the replica that serves them.
import { printTable } from '../../tools/table.js';
import { percentile } from '../harness/percentile.js';
import { verdict } from '../harness/verdict.js';
import { catalogFile } from '../shop/catalog.js';
import { atRate, flatOut, forSeconds } from '../shop/latencies.js';
import { currentShop } from '../shop/shop.js';
import { importOverRest, startShop, untilIndexed } from '../shop/start-shop.js';
import { storefrontMix } from '../shop/storefront-mix.js';

const PRODUCTS = 100_000;
const IMPORTED = 40_000;
const REQUESTS_PER_SECOND = 300;
const MAX_P99_RATIO = 2;

export async function observe(redisUrl: string): Promise<void> {
  const stopShop = await startShop(redisUrl, PRODUCTS);
  await shopDuringImports().finally(stopShop);
}

async function shopDuringImports(): Promise<void> {
  const shop = currentShop();
  const added = catalogFile(shop.products + IMPORTED, shop.products);
  const repriced = added.replaceAll('.99,', '.49,');
  const files = { 'new products': added, 'changed prices': repriced, 'no change': repriced };

  const send = await storefrontMix([shop.url]);
  await flatOut(send, 16, forSeconds(6));
  const usualMs = await atRate(send, REQUESTS_PER_SECOND, forSeconds(8));
  const rows = [['No import', '', ...percentiles(usualMs), '']];

  for (const [name, file] of Object.entries(files)) {
    let seconds: number | undefined;
    const startedAt = performance.now();
    const [latenciesMs] = await Promise.all([
      atRate(send, REQUESTS_PER_SECOND, () => seconds === undefined),
      importOverRest(file).finally(() => (seconds = (performance.now() - startedAt) / 1000)),
    ]);
    const ratio = percentile(latenciesMs, 0.99) / percentile(usualMs, 0.99);
    rows.push([
      `Importing: ${name}`,
      Math.round(IMPORTED / seconds!).toLocaleString('en'),
      ...percentiles(latenciesMs),
      `${ratio.toFixed(2)}x (at most ${MAX_P99_RATIO}x: ${verdict(ratio <= MAX_P99_RATIO)})`,
    ]);
    await untilIndexed(shop);
  }
  printTable(
    [`The storefront mix at ${REQUESTS_PER_SECOND}/s`, 'Products/s', 'p50', 'p90', 'p99', 'p99 against none'],
    rows,
  );
}

function percentiles(latenciesMs: number[]): string[] {
  return [0.5, 0.9, 0.99].map((share) => `${percentile(latenciesMs, share).toFixed(1)} ms`);
}
