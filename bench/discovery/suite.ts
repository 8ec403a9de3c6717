// SIZE=large npm run bench -- discovery: 1,000,000 products and 10,000,000 board members, in place of 10,000 each.
import { Redis } from 'ioredis';
import type { Comparison } from '../harness/comparison.js';
import { printTable } from '../../tools/table.js';
import { audience } from './audience.js';
import { leaderboard } from './leaderboard.js';
import { priceDrops } from './price-drops.js';
import { priceIndex } from './price-index.js';
import { recentlyViewed } from './recently-viewed.js';
import type { Scenario } from './scenario.js';
import { bytesByKind } from '../shop/footprint.js';
import { currentShop } from '../shop/shop.js';
import { startShop } from '../shop/start-shop.js';
import { stores } from './stores.js';
import { trending } from './trending.js';
import { typeahead } from './typeahead.js';
import { visitorSession } from './visitor-session.js';

// Sales come before the textbook price index copies the prices. Views come last, since they change the
// typeahead's weights.
const SCENARIOS: Scenario[] = [
  typeahead,
  leaderboard,
  priceDrops,
  priceIndex,
  stores,
  visitorSession,
  recentlyViewed,
  trending,
  audience,
];

export const comparisons: Comparison[] = SCENARIOS.flatMap((scenario) => scenario.comparisons);

export async function setUp(redisUrl: string, chosen: Comparison[]): Promise<() => Promise<void>> {
  const stop = await startShop(redisUrl, process.env.SIZE === 'large' ? 1_000_000 : 10_000);
  for (const scenario of SCENARIOS) {
    if (scenario.comparisons.some((comparison) => chosen.includes(comparison)))
      await scenario.prepare(currentShop());
  }
  return stop;
}

export async function observe(redisUrl: string): Promise<void> {
  const redis = new Redis(redisUrl);
  const shop = currentShop();
  const rows: string[][] = [];
  for (const { name, pattern, items } of SCENARIOS.map((scenario) => scenario.footprint(shop))) {
    const byKind = await bytesByKind(redis, `${shop.namespace}:${pattern}`);
    const bytes = [...byKind.values()].reduce((sum, each) => sum + each, 0);
    rows.push([name, items.toLocaleString('en'), String(Math.round(bytes / items))]);
  }
  redis.disconnect();
  printTable(['Memory in Redis', 'Items', 'Bytes per item'], rows);
}
