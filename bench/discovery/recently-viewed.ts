import { Redis } from 'ioredis';
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { RecentlyViewedService } from '../../libs/redis/src/index.js';
import type { Subject } from '../harness/comparison.js';
import { startHotshelf } from '../harness/hotshelf.js';
import type { Scenario } from './scenario.js';
import { callShop, currentShop, postgresPool, type Shop } from '../shop/shop.js';
import { firstProducts, loadEach, postView, traffic, type View, visitorId } from '../shop/views.js';

const KEPT = 20;
const WARMED_VISITORS = 500;
const IDLE_SECONDS = 30 * 86_400;

interface Histories {
  record(view: View): Promise<unknown>;
  list(visitor: string): Promise<string[]>;
}

/** The histories start full, and together hold as many views as the shop has products. */
const visitorsOf = ({ products }: Shop): number => products / KEPT;

/** Views and reads in turn, as on a product page. Each contender must first give the same answer to 30 views. */
async function workload(histories: Histories): Promise<Subject> {
  const products = await firstProducts(25);
  const viewed = [...products, ...products.slice(10, 15)];
  const probe = { visitor: randomUUID(), address: '192.0.2.1' };
  for (const product of viewed) await histories.record({ ...probe, product });
  const expected = [...new Set(viewed.toReversed().map(({ id }) => id))].slice(0, KEPT);
  assert.deepEqual(await histories.list(probe.visitor), expected);

  // Over REST this caches the cards: all of a small shop's, and few of a large one's.
  await loadEach(WARMED_VISITORS, (number) => histories.list(visitorId(number)));

  const nextView = await traffic(visitorsOf(currentShop()));
  return {
    operate: (index) => (index % 2 === 0 ? histories.record(nextView()) : histories.list(nextView().visitor)),
    verify: async () => assert.equal(new Set(await histories.list(visitorId(0))).size, KEPT),
  };
}

async function hotshelf(url: string): Promise<Subject> {
  const app = await startHotshelf({ url, namespace: currentShop().namespace });
  const histories = app.get(RecentlyViewedService).histories({ name: 'products' });
  return workload({
    record: ({ visitor, product }) => histories.record(`visitor:${visitor}`, product.id),
    list: (visitor) => histories.list(`visitor:${visitor}`),
  });
}

// One unlogged row for each visitor, so that a view is one statement and a read is one lookup. Nothing sweeps idle rows.
const TABLE = `CREATE UNLOGGED TABLE bench_viewed (visitor uuid PRIMARY KEY, items text[], viewed_at timestamptz)
  WITH (fillfactor = 70)`;
const RECORD = `
  INSERT INTO bench_viewed AS old VALUES ($1, ARRAY[$2], now())
  ON CONFLICT (visitor) DO UPDATE SET items = (excluded.items || array_remove(old.items, $2))[:${KEPT}], viewed_at = now()`;
const LIST = `SELECT to_json(items) AS items FROM bench_viewed WHERE visitor = $1 AND viewed_at > now() - interval '30 days'`;

function postgres(): Promise<Subject> {
  const pool = postgresPool();
  return workload({
    record: ({ visitor, product }) =>
      pool.query({ name: 'record', text: RECORD, values: [visitor, product.id] }),
    list: async (visitor) =>
      (await pool.query<{ items: string[] }>({ name: 'list', text: LIST, values: [visitor] })).rows[0]!.items,
  });
}

/** A capped list. It keeps no times, so it could not merge two histories in order. */
function textbook(url: string): Promise<Subject> {
  const redis = new Redis(url, { enableAutoPipelining: true });
  return workload({
    record({ visitor, product: { id } }) {
      const key = `textbook:viewed:${visitor}`;
      return redis
        .multi()
        .lrem(key, 0, id)
        .lpush(key, id)
        .ltrim(key, 0, KEPT - 1)
        .expire(key, IDLE_SECONDS)
        .exec();
    },
    list: (visitor) => redis.lrange(`textbook:viewed:${visitor}`, 0, -1),
  });
}

function overRest(): Promise<Subject> {
  return workload({
    record: postView,
    async list(visitor) {
      const headers = { 'x-visitor-id': visitor };
      const { items } = await callShop<{ items: { id: string }[] }>('/v1/me/recently-viewed', { headers });
      return items.map(({ id }) => id);
    },
  });
}

export const recentlyViewed: Scenario = {
  async prepare(shop) {
    const ids = (await firstProducts(shop.products)).map(({ id }) => id);
    const app = await startHotshelf({ url: shop.redisUrl, namespace: shop.namespace, timeout: '10s' });
    const histories = app.get(RecentlyViewedService).histories({ name: 'products' });
    const redis = new Redis(shop.redisUrl, { enableAutoPipelining: true });
    const pool = postgresPool();
    await pool.query(TABLE);
    await loadEach(visitorsOf(shop), (number) => {
      const [visitor, items] = [visitorId(number), ids.slice(number * KEPT, (number + 1) * KEPT)];
      return Promise.all([
        ...items.toReversed().map((id) => histories.record(`visitor:${visitor}`, id)),
        redis.rpush(`textbook:viewed:${visitor}`, ...items),
        pool.query('INSERT INTO bench_viewed VALUES ($1, $2, now())', [visitor, items]),
      ]);
    });
    await pool.query('VACUUM ANALYZE bench_viewed');
    await Promise.all([pool.end(), redis.quit(), app.close()]);
  },
  comparisons: [
    {
      title: 'Recently viewed: one view to one read',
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
    name: 'Recently viewed',
    // Only the visitors that were loaded: the trending scenario brings others.
    pattern: `viewed:products|visitor:${visitorId(0).slice(0, 8)}*`,
    items: products,
  }),
};
