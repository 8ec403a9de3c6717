import { Redis } from 'ioredis';
import { startShop } from '../shop/start-shop.js';
import { Load, type Page } from './load.js';
import { describedCatalog, fetchPages, listPaths, PRODUCT_PATHS, PRODUCTS } from './pages.js';
import { drawHeadline, printFigures } from './report.js';
import { type Contestant, measure } from './rounds.js';
import { type Server, startService, startStack } from './servers.js';

const LIMIT_HEADERS = /\nratelimit-policy: "\w+";q=\d+;w=\d+\r\nratelimit: "\w+";r=\d+;t=\d+\r/;
const THROTTLER_HEADERS = /\nX-RateLimit-Limit: \d+\r\nX-RateLimit-Remaining: \d+\r/;
const SERVICE_HEADERS = new RegExp(`\naccess-control-allow-origin: .*${LIMIT_HEADERS.source}`, 's');
const ANY_HEADERS = /^/;

export function setUp(redisUrl: string): Promise<() => Promise<void>> {
  return startShop(redisUrl, PRODUCTS, describedCatalog());
}

export async function observe(redisUrl: string): Promise<void> {
  const redis = new Redis(redisUrl);
  const servers = await Promise.all([
    startStack('stock', redisUrl),
    startStack('tuned', redisUrl),
    startStack('hotshelf', redisUrl),
    startStack('ceiling', redisUrl),
    startService(),
  ]);
  const [stock, tuned, hotshelf, ceiling, service] = servers;
  try {
    const products = await fetchPages(service.url, PRODUCT_PATHS);
    const newest = await fetchPages(service.url, listPaths('newest'));
    const byPrice = await fetchPages(service.url, listPaths('price'));
    for (const { url } of [stock, tuned, hotshelf]) await fetchPages(url, PRODUCT_PATHS);
    console.log(`A product has ${meanBytes(products)} bytes, and a list ${meanBytes(newest)}.`);

    const constant = products.map(({ path }) => ({ path, body: products[0]!.body }));
    const results = await measure(
      {
        stock: contestant(stock, products, THROTTLER_HEADERS),
        tuned: contestant(tuned, products, LIMIT_HEADERS),
        hotshelf: contestant(hotshelf, products, LIMIT_HEADERS),
        ceiling: contestant(ceiling, constant, ANY_HEADERS),
        product: contestant(service, products, SERVICE_HEADERS),
        newest: contestant(service, newest, SERVICE_HEADERS),
        // Each page, and the proof that the index is current for it.
        byPrice: { ...contestant(service, byPrice, SERVICE_HEADERS), expiries: 2 * byPrice.length },
      },
      redis,
    );
    printFigures(results);
    drawHeadline(results);
  } finally {
    redis.disconnect();
    await Promise.all(servers.map((server) => server.stop()));
  }
}

function contestant(server: Server, pages: Page[], headers: RegExp): Contestant {
  return { server, load: new Load(new URL(server.url), pages, headers) };
}

function meanBytes(pages: Page[]): number {
  return Math.round(pages.reduce((sum, { body }) => sum + body.length, 0) / pages.length);
}
