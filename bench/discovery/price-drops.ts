import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type * as DropListService from '../../apps/product-service/src/price-drops/drop-list.service.js';
import { RedisService } from '../../libs/redis/src/index.js';
import { printTable } from '../../tools/table.js';
import type { Subject } from '../harness/comparison.js';
import { startHotshelf } from '../harness/hotshelf.js';
import { median } from '../harness/percentile.js';
import { built } from '../shop/built.js';
import type { Scenario } from './scenario.js';
import { callShop, currentShop, postgresPool, type Shop } from '../shop/shop.js';
import { untilIndexed } from '../shop/start-shop.js';
import { firstProducts } from '../shop/views.js';

const { DropList } = await built<typeof DropListService>('price-drops/drop-list.service');

const KEPT = 1000;
const PAGE = 20;
const PAGES = 5;
const TIMED_SALES = 9;

type Drop = DropListService.Drop;
type Page<Cursor> = { ids: string[]; next: Cursor };

function startSale({ adminKey }: Shop, productIds: string[], startsAtMs: number): Promise<unknown> {
  const [startsAt, endsAt] = [new Date(startsAtMs), new Date(startsAtMs + 86_400_000)];
  return callShop('/v1/admin/sales', {
    method: 'POST',
    headers: { authorization: `Bearer ${adminKey}`, 'content-type': 'application/json' },
    body: JSON.stringify({ productIds, percentOff: 20, startsAt, endsAt }),
  });
}

/** From a sale's start until the storefront shows it on the last of its products. */
async function latenessMs(shop: Shop, productIds: string[]): Promise<number> {
  const price = async (): Promise<number> =>
    (await callShop<{ minPrice: number }>(`/v1/products/${productIds.at(-1)}`)).minPrice;
  const fullPrice = await price();
  const startsAtMs = Date.now() + 300;
  await startSale(shop, productIds, startsAtMs);
  while ((await price()) === fullPrice) await sleep(1);
  return Date.now() - startsAtMs;
}

/** The first five pages in turn, each by its cursor. */
async function workload<Cursor>(read: (cursor?: Cursor) => Promise<Page<Cursor>>): Promise<Subject> {
  const cursors: (Cursor | undefined)[] = [undefined];
  while (cursors.length < PAGES) cursors.push((await read(cursors.at(-1))).next);
  const newest = (await firstProducts(TIMED_SALES + KEPT)).map(({ id }) => id).slice(-KEPT / 2);
  return {
    operate: (index) => read(cursors[index % PAGES]),
    async verify() {
      const ids = (await Promise.all(cursors.map(read))).flatMap((page) => page.ids);
      assert.equal(new Set(ids.filter((id) => newest.includes(id))).size, PAGE * PAGES);
    },
  };
}

function toPage(drops: Drop[]): Page<number> {
  return { ids: drops.map(({ productId }) => productId), next: drops.at(-1)!.position };
}

async function hotshelf(url: string): Promise<Subject> {
  const app = await startHotshelf({ url, namespace: currentShop().namespace });
  const list = new DropList(app.get(RedisService));
  return workload<number>(async (before) => toPage(await list.read(PAGE, before)));
}

const TABLE = `CREATE UNLOGGED TABLE bench_drops AS
  SELECT * FROM json_to_recordset($1) AS drop (position bigint, "productId" uuid, "formerPrice" bigint)`;
const READ = `SELECT * FROM bench_drops WHERE position < $1 ORDER BY position DESC LIMIT ${PAGE}`;

function postgres(): Promise<Subject> {
  const pool = postgresPool();
  return workload<number>(async (before = Number.MAX_SAFE_INTEGER) =>
    toPage((await pool.query<Drop>({ name: 'drops', text: READ, values: [before] })).rows),
  );
}

function overRest(): Promise<Subject> {
  return workload<string>(async (cursor = '') => {
    const page = await callShop<{ items: { id: string }[]; nextCursor: string }>(
      `/v1/price-drops?cursor=${cursor}`,
    );
    return { ids: page.items.map(({ id }) => id), next: page.nextCursor };
  });
}

export const priceDrops: Scenario = {
  async prepare(shop) {
    const ids = (await firstProducts(TIMED_SALES + KEPT)).map(({ id }) => id);
    const singles: number[] = [];
    for (const id of ids.slice(0, TIMED_SALES)) singles.push(await latenessMs(shop, [id]));
    const manyMs = await latenessMs(shop, ids.slice(TIMED_SALES));
    printTable(
      ['A sale shows on the storefront', 'Late by'],
      [
        [`One product, median of ${TIMED_SALES}`, `${median(singles)} ms`],
        ['One product, worst', `${Math.max(...singles)} ms`],
        ['The last of 1,000 products', `${manyMs} ms`],
      ],
    );
    await untilIndexed(shop);

    const app = await startHotshelf({ url: shop.redisUrl, namespace: shop.namespace });
    const [list, pool] = [new DropList(app.get(RedisService)), postgresPool()];
    await pool.query(TABLE, [JSON.stringify(await list.read(KEPT))]);
    await pool.query('CREATE INDEX ON bench_drops (position) INCLUDE ("productId", "formerPrice")');
    await pool.query('VACUUM ANALYZE bench_drops');
    await Promise.all([pool.end(), app.close()]);
  },
  comparisons: [
    {
      title: 'Price drops: a page of 20',
      callers: 64,
      target: 2,
      against: 'Postgres',
      contenders: { Hotshelf: hotshelf, Postgres: postgres, 'Over REST': overRest },
    },
  ],
  footprint: () => ({ name: 'Price drops', pattern: 'price-drops:*', items: KEPT }),
};
