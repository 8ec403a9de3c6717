import { Redis } from 'ioredis';
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { TrendingService } from '../../libs/redis/src/index.js';
import type { Subject } from '../harness/comparison.js';
import { startHotshelf } from '../harness/hotshelf.js';
import { CATEGORIES } from '../shop/catalog.js';
import type { Scenario } from './scenario.js';
import { callShop, currentShop, postgresPool } from '../shop/shop.js';
import { firstProducts, loadEach, postView, traffic, type View } from '../shop/views.js';

const HALF_LIFE_SECONDS = 3947;
const VISITORS = 1_000_000;
const OVERALL = '';

interface Rankings {
  record(view: View): Promise<unknown>;
  top(category: string | undefined): Promise<string[]>;
}

/** Of every four operations, three record a view and one reads a top 20: overall and of a category, in turn. */
async function workload(rankings: Rankings, crowd: number): Promise<Subject> {
  const nextView = await traffic(VISITORS, crowd);
  return {
    operate: (index) =>
      index % 4 < 3
        ? rankings.record(nextView())
        : rankings.top(index % 8 === 3 ? undefined : CATEGORIES[(index >> 3) % CATEGORIES.length]),
    verify: async () => assert.equal((await rankings.top(undefined)).length, 20),
  };
}

/** Each contender must rank two visitors above one who reloads, in a category of its own. */
async function checked(rankings: Rankings): Promise<Subject> {
  const [category, liked, reloaded] = [randomUUID(), randomUUID(), randomUUID()];
  const view = (id: string, visitor: string): Promise<unknown> =>
    rankings.record({ product: { id, handle: id, categories: [category] }, visitor, address: visitor });
  for (const visitor of ['a', 'b']) await view(liked, visitor);
  for (const visitor of ['a', 'a', 'a']) await view(reloaded, visitor);
  assert.deepEqual(await rankings.top(category), [liked, reloaded]);
  return workload(rankings, 1);
}

async function hotshelf(url: string): Promise<Subject> {
  const app = await startHotshelf({ url, namespace: currentShop().namespace });
  const board = app.get(TrendingService).board({ name: 'products' });
  return checked({
    record: ({ product, visitor, address }) =>
      board.record(product.id, {
        groups: product.categories,
        sources: [`address:${address}`, `visitor:${visitor}`],
      }),
    top: async (group) => (await board.top({ group, limit: 20 })).map(({ item }) => item),
  });
}

// The same forward decay, in one statement, on unlogged tables. Nothing bounds or sweeps them.
const NOW = `date_part('epoch', now())`;
const TABLES = `
  CREATE UNLOGGED TABLE bench_votes (source text, item uuid, cast_at float8, PRIMARY KEY (source, item));
  CREATE UNLOGGED TABLE bench_trending (ranking text, item uuid, fades_at float8, PRIMARY KEY (ranking, item));
  CREATE INDEX ON bench_trending (ranking, fades_at DESC) INCLUDE (item)`;
const RECORD = `
  WITH counted AS (
    INSERT INTO bench_votes AS old SELECT unnest($2::text[]), $1, ${NOW}
    ON CONFLICT (source, item) DO UPDATE SET cast_at = excluded.cast_at
      WHERE old.cast_at + ${HALF_LIFE_SECONDS} <= excluded.cast_at
    RETURNING 1)
  INSERT INTO bench_trending AS old
  SELECT unnest($3::text[]), $1, ${NOW} + ${HALF_LIFE_SECONDS} WHERE (SELECT count(*) FROM counted) = 2
  ON CONFLICT (ranking, item) DO UPDATE SET fades_at = excluded.fades_at
    + ${HALF_LIFE_SECONDS} * ln(1 + 2 ^ ((old.fades_at - excluded.fades_at) / ${HALF_LIFE_SECONDS})) / ln(2::float8)`;
const TOP = `SELECT item FROM bench_trending WHERE ranking = $1 AND fades_at >= ${NOW} ORDER BY fades_at DESC LIMIT 20`;

function postgres(): Promise<Subject> {
  const pool = postgresPool();
  return checked({
    record: ({ product, visitor, address }) =>
      pool.query({
        name: 'record',
        text: RECORD,
        values: [product.id, [`address:${address}`, `visitor:${visitor}`], [OVERALL, ...product.categories]],
      }),
    top: async (ranking = OVERALL) =>
      (await pool.query<{ item: string }>({ name: 'top', text: TOP, values: [ranking] })).rows.map(
        ({ item }) => item,
      ),
  });
}

/** `SET NX` against repeats, then `ZINCRBY`. Its job that decays every score is left out, in its favour. */
function textbook(url: string): Promise<Subject> {
  const redis = new Redis(url, { enableAutoPipelining: true });
  return checked({
    async record({ product, visitor, address }) {
      const firsts = await Promise.all(
        [`address:${address}`, `visitor:${visitor}`].map((source) =>
          redis.set(`textbook:seen:${source}:${product.id}`, 1, 'EX', HALF_LIFE_SECONDS, 'NX'),
        ),
      );
      if (firsts.includes(null)) return;
      await Promise.all(
        [OVERALL, ...product.categories].map((ranking) =>
          redis.zincrby(`textbook:trending:${ranking}`, 1, product.id),
        ),
      );
    },
    top: (ranking = OVERALL) => redis.zrevrange(`textbook:trending:${ranking}`, 0, 19),
  });
}

function overRest(): Promise<Subject> {
  const top = async (category = ''): Promise<string[]> =>
    (await callShop<{ items: { id: string }[] }>(`/v1/trending?category=${category}`)).items.map(
      ({ id }) => id,
    );
  // Another crowd than Hotshelf's, which has the same board and would have made these views repeats.
  return workload({ record: postView, top }, 2);
}

export const trending: Scenario = {
  /** Every product starts with one view, overall and in its two categories. */
  async prepare({ products: count, redisUrl, namespace }) {
    const products = await firstProducts(count);
    const app = await startHotshelf({ url: redisUrl, namespace, timeout: '10s' });
    const board = app.get(TrendingService).board({ name: 'products' });
    const redis = new Redis(redisUrl, { enableAutoPipelining: true });
    await loadEach(count, (number) => {
      const { id, categories } = products[number]!;
      return Promise.all([
        board.record(id, { groups: categories }),
        ...[OVERALL, ...categories].map((ranking) => redis.zadd(`textbook:trending:${ranking}`, 1, id)),
      ]);
    });
    const pool = postgresPool();
    await pool.query(`${TABLES};
      INSERT INTO bench_trending
      SELECT unnest(ARRAY['', split_part(slug, '/', 1), slug]), id, ${NOW} + ${HALF_LIFE_SECONDS}
      FROM products, lower(replace(replace(categories[1], ' > ', '/'), ' ', '-')) AS slug`);
    await pool.query('VACUUM ANALYZE bench_trending');
    await Promise.all([pool.end(), redis.quit(), app.close()]);
  },
  comparisons: [
    {
      title: 'Trending: three views to one top 20',
      callers: 64,
      target: 2,
      against: 'Postgres',
      contenders: {
        Hotshelf: hotshelf,
        Postgres: postgres,
        'Textbook recipe': textbook,
        'Over REST': overRest,
      },
    },
  ],
  footprint: ({ products }) => ({
    name: 'Trending, overall ranking',
    pattern: 'trending:{products}|all',
    items: Math.min(products, 10_000),
  }),
};
