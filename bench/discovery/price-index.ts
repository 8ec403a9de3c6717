import { Redis } from 'ioredis';
import assert from 'node:assert/strict';
import { PriceIndexService } from '../../libs/redis/src/index.js';
import { seededRandom } from '../../test/support/seeded-random.mjs';
import type { Comparison, Contender } from '../harness/comparison.js';
import { startHotshelf } from '../harness/hotshelf.js';
import { CATEGORIES } from '../shop/catalog.js';
import type { Scenario } from './scenario.js';
import { callShop, currentShop, postgresPool } from '../shop/shop.js';

const PAGE_ITEMS = 20;
const CHECKED_BANDS = 40;

interface Band {
  category: string | undefined;
  minPrice: number;
  maxPrice: number;
}

type Ask = (band: Band) => Promise<unknown>;
type Start = (redisUrl: string) => Promise<Ask>;

const next = seededRandom(11);
/** Bands 20.00 wide, among the commonest prices. Every other one is within a category. */
const BANDS = Array.from({ length: 1000 }, (_, index): Band => {
  const minPrice = Math.floor(next() * 10_000);
  const category = index % 2 === 0 ? undefined : CATEGORIES[Math.floor(next() * CATEGORIES.length)];
  return { category, minPrice, maxPrice: minPrice + 2000 };
});

const textbookKey = (category = ''): string => `textbook-prices:${category}`;

/** A table made for these queries alone, which an index-only scan answers. */
function postgres(select: string, rest: string, answer: (rows: Record<string, string>[]) => unknown): Start {
  return async () => {
    const pool = postgresPool();
    const text = `SELECT ${select} FROM bench_prices WHERE category = $1 AND price BETWEEN $2 AND $3 ${rest}`;
    return async ({ category = '', minPrice, maxPrice }) =>
      answer((await pool.query({ name: 'band', text, values: [category, minPrice, maxPrice] })).rows);
  };
}

/** Reads the copy that the running service built. */
function hotshelf(ask: (prices: PriceIndexService, copy: string, band: Band) => Promise<unknown>): Start {
  return async (url) => {
    const prices = (await startHotshelf({ url, namespace: currentShop().namespace })).get(PriceIndexService);
    const copy = (await prices.size('prices-a')) ? 'prices-a' : 'prices-b';
    return (band) => ask(prices, copy, band);
  };
}

/** A sorted set per category, scored by price. */
function textbook(ask: (redis: Redis, key: string, band: Band) => Promise<unknown>): Start {
  return async (url) => {
    const redis = new Redis(url, { enableAutoPipelining: true });
    return (band) => ask(redis, textbookKey(band.category), band);
  };
}

async function pageOverRest({ category = '', minPrice, maxPrice }: Band): Promise<string[]> {
  const { items } = await callShop<{ items: { id: string }[] }>(
    `/v1/products?sort=price&category=${category}&minPrice=${minPrice}&maxPrice=${maxPrice}`,
  );
  return items.map(({ id }) => id);
}

/** With the cards already cached: the rounds are too short to get past loading them. */
const overRest: Start = async () => {
  for (const band of BANDS) await pageOverRest(band);
  return pageOverRest;
};

function comparison(title: string, starts: Record<string, Start> & { Postgres: Start }): Comparison {
  const contender =
    (start: Start): Contender =>
    async (url) => {
      const ask = await start(url);
      return {
        operate: (index) => ask(BANDS[index % BANDS.length]!),
        async verify() {
          const expected = await starts.Postgres(url);
          for (const band of BANDS.slice(0, CHECKED_BANDS))
            assert.deepEqual(await ask(band), await expected(band));
        },
      };
    };
  const contenders = Object.fromEntries(
    Object.entries(starts).map(([name, start]) => [name, contender(start)]),
  );
  return { title, callers: 64, target: 2, against: 'Postgres', contenders };
}

export const priceIndex: Scenario = {
  async prepare({ redisUrl }) {
    const pool = postgresPool();
    await pool.query(
      `CREATE TABLE bench_prices AS
       SELECT category COLLATE "C", min_price AS price, id
       FROM listings, unnest(ARRAY['', substr(terms[1], length('category:') + 1)]) AS category ORDER BY 1, 2, 3;
       CREATE INDEX ON bench_prices (category, price, id)`,
    );
    await pool.query('VACUUM ANALYZE bench_prices');
    const redis = new Redis(redisUrl);
    for (const category of ['', ...CATEGORIES]) {
      const { rows } = await pool.query<string[]>({
        text: 'SELECT price, id FROM bench_prices WHERE category = $1',
        values: [category],
        rowMode: 'array',
      });
      for (let start = 0; start < rows.length; start += 1000) {
        await redis.zadd(textbookKey(category), ...rows.slice(start, start + 1000).flat());
      }
    }
    redis.disconnect();
    await pool.end();
  },

  comparisons: [
    comparison('Price index: a page of a band', {
      Hotshelf: hotshelf(async (prices, copy, band) =>
        (await prices.page(copy, { ...band, limit: PAGE_ITEMS })).items.map(({ id }) => id),
      ),
      Postgres: postgres('id, price', `ORDER BY price, id LIMIT ${PAGE_ITEMS}`, (rows) =>
        rows.map(({ id }) => id),
      ),
      'Textbook recipe': textbook((redis, key, { minPrice, maxPrice }) =>
        redis.zrangebyscore(key, minPrice, maxPrice, 'LIMIT', 0, PAGE_ITEMS),
      ),
      'Over REST': overRest,
    }),
    comparison('Price index: the count of a band', {
      Hotshelf: hotshelf((prices, copy, band) => prices.count(copy, band)),
      Postgres: postgres('count(*)', '', ([row]) => Number(row!.count)),
      'Textbook recipe': textbook((redis, key, { minPrice, maxPrice }) =>
        redis.zcount(key, minPrice, maxPrice),
      ),
    }),
  ],

  footprint: ({ products }) => ({ name: 'Price index', pattern: 'price-index:*', items: products }),
};
