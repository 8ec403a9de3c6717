import { LeaderboardService, PriceIndexService, type RedisService, TypeaheadService } from '@hotshelf/redis';
import { expect } from 'vitest';
import { DropList } from '../../apps/product-service/src/price-drops/drop-list.service.js';
import { StoreMap } from '../../apps/product-service/src/stores/store-map.service.js';
import { IndexStateStore } from '../../libs/platform/src/indexes/index-state.js';
import type { Service } from '../support/service.js';
import { type Model, priceAt, type Subject } from './model.js';

const CATALOG = `
  SELECT products.id, title, price::int FROM products JOIN variants ON product_id = products.id
  WHERE status = 'active' ORDER BY price, products.id`;
const STORES = 'SELECT id, name, lat FROM stores ORDER BY id';
const LEDGER = 'SELECT shopper_id AS id, sum(points)::int AS points FROM loyalty_ledger GROUP BY shopper_id';
const TOTALS = `
  SELECT alias AS member, points::int FROM loyalty_totals WHERE period = 'all' ORDER BY points DESC, alias DESC`;

/** Postgres holds every acknowledged write, and none that was never sent. */
export async function expectNoWriteLost({ sql }: Service, model: Model) {
  const stored = new Map<string, number>([
    ...(await sql(CATALOG)).map(({ id, price }) => [id, priceAt(0) - price] as const),
    ...(await sql(STORES)).map(({ id, name }) => [id, Number(name)] as const),
    ...(await sql(LEDGER)).map(({ id, points }) => [id, points] as const),
  ]);
  const isKept = ({ acknowledged, sent }: Subject, write = -1) => acknowledged <= write && write <= sent;
  const wrong = [
    ...[...model.stores, ...model.shoppers].filter((subject) => !isKept(subject, stored.get(subject.name))),
    ...[...model.products.values()].filter((product) =>
      stored.has(product.id)
        ? product.deletion === 'acknowledged' || !isKept(product, stored.get(product.id))
        : !product.deletion,
    ),
  ];
  expect(wrong, 'lost writes').toEqual([]);
}

/** Asks Redis itself, since a route would fall back on Postgres and hide a broken index. */
export async function expectIndexesToMatch({ sql }: Service, redis: RedisService) {
  async function liveCopy(index: string) {
    const { live, building } = await new IndexStateStore(redis, index).load();
    expect({ index, live, building }).toEqual({ index, live: expect.anything(), building: undefined });
    return live!.copy;
  }
  const products = await sql(CATALOG);

  const prices = await new PriceIndexService(redis).page(await liveCopy('prices'), { limit: 250 });
  expect(prices.items, 'the price index').toEqual(products.map(({ id, price }) => ({ id, price })));

  const [typeahead, titles] = [new TypeaheadService(redis), await liveCopy('suggestions')];
  const found = await Promise.all(
    products.map(async ({ title }) => (await typeahead.search(titles, title)).ids),
  );
  expect(found, 'the typeahead').toEqual(products.map(({ id }) => [id]));
  expect(await typeahead.size(titles), 'the typeahead').toBe(products.length);

  const standings = await new LeaderboardService(redis).top(await liveCopy('loyalty'), { limit: 1000 });
  expect(standings, 'the leaderboard').toMatchObject(await sql(TOTALS));

  const everywhere = { lat: 10, lng: 10, radiusKm: 1000, limit: 1000 };
  const stores = await new StoreMap(redis).nearest(await liveCopy('stores'), everywhere);
  expect(
    stores?.sort((a, b) => (a.id < b.id ? -1 : 1)),
    'the stores',
  ).toMatchObject(await sql(STORES));
}

/** The feed lives in Redis alone, so it owes only the drops since Redis last lost data. */
export async function expectDropsInFeed(model: Model, redis: RedisService) {
  const feed = new Map(
    (await new DropList(redis).read(1000)).map((drop) => [drop.productId, drop.formerPrice]),
  );
  const missing = [...model.products.values()]
    .filter(({ deletion, acknowledged, sentBeforeLoss }) => !deletion && acknowledged > sentBeforeLoss)
    .filter(({ id, sent }) => !(feed.get(id)! > priceAt(sent)));
  expect(missing, 'missing price drops').toEqual([]);
}

/** Each product, and the whole list by price, as Postgres has them. */
export async function expectStorefrontToMatch({ sql, request }: Service) {
  const expected = (await sql(CATALOG)).map(({ id, title, price }) => ({ id, title, minPrice: price }));
  for (const product of expected) {
    expect((await request('GET', `/v1/products/${product.id}`)).body).toMatchObject(product);
  }

  const cards = [];
  for (let cursor = ''; cursor !== null;) {
    const { body } = await request('GET', `/v1/products?sort=price${cursor && `&cursor=${cursor}`}`);
    cards.push(...body.items);
    cursor = body.nextCursor;
  }
  expect(cards, 'the list by price').toMatchObject(expected);
}
