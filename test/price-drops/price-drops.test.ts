import { RedisModule, RedisService } from '@hotshelf/redis';
import { Test } from '@nestjs/testing';
import fc from 'fast-check';
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { DropList } from '../../apps/product-service/src/price-drops/drop-list.service.js';
import { create, patch } from '../catalog/shop.js';
import { afterFile } from '../support/cleanup.js';
import { startRedis } from '../support/redis.js';
import { startService } from '../support/service.js';

const redis = await startRedis();
const service = await startService({ REDIS_URL: redis.url });
const library = await Test.createTestingModule({
  imports: [RedisModule.forRoot({ url: redis.url, namespace: service.env.REDIS_NAMESPACE })],
}).compile();
await library.init();
afterFile(() => library.close());
const connections = library.get(RedisService);
const list = new DropList(connections);

const empty = () =>
  connections.state.call((client) => client.del(connections.keyspace('price-drops').key('feed')));
const page = async (query = '') => (await service.request('GET', `/v1/price-drops?${query}`)).body;
const summary = ({ items }: any) =>
  items.map((item: any) => `${item.title} ${item.formerPrice}>${item.minPrice}`);
const shows = (...lines: string[]) =>
  expect.poll(async () => summary(await page()), { interval: 10 }).toEqual(lines);
const setPrice = ({ id }: any, price: number) => patch(service, id, { variants: [{ price }] });
const drop = (id: string, version = 2, minPriceBefore = 200) => ({
  id,
  version,
  minPriceBefore,
  minPrice: 100,
});

test('the feed shows each product’s latest drop, newest first, while the price stays down', async () => {
  const [mug, cup] = [await create(service, {}), await create(service, { title: 'Cup' })];
  await setPrice(mug, 80);
  await shows('Mug 100>80');
  await setPrice(cup, 90);
  await shows('Cup 100>90', 'Mug 100>80');
  await setPrice(mug, 70);
  await shows('Mug 80>70', 'Cup 100>90');
  expect(Math.abs(Date.parse((await page()).items[0].droppedAt) - Date.now())).toBeLessThan(60_000);
  await setPrice(cup, 95);
  await setPrice(mug, 80);
  await shows('Cup 100>95');
  await patch(service, cup.id, { status: 'unlisted' });
  await expect.poll(() => list.read(10)).toEqual([]);
});

test('pages are full and stable while drops arrive, and hide what late events got wrong', async () => {
  const [a, b, c, d, e] = await Promise.all(
    ['A', 'B', 'C', 'D', 'E'].map((title) => create(service, { title })),
  );
  const [hidden, risen] = [
    await create(service, { status: 'unlisted' }),
    await create(service, { variants: [{ price: 200 }] }),
  ];
  await list.record({
    products: [a, b, c, hidden, risen, { id: randomUUID() }, d].map(({ id }) => drop(id)),
  });
  const first = await page('limit=2');
  expect(summary(first)).toEqual(['D 200>100', 'C 200>100']);
  await list.record({ products: [drop(e.id), drop(c.id, 3)] });
  const second = await page(`limit=2&cursor=${first.nextCursor}`);
  expect([summary(second), second.nextCursor]).toEqual([['B 200>100', 'A 200>100'], null]);
  expect((await service.request('GET', '/v1/price-drops?cursor=nonsense')).status).toBe(400);
});

test('repeated and overtaken events change nothing', async () => {
  const events = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c', 'd'), fc.integer({ min: 1, max: 5 })), {
    maxLength: 20,
  });
  const agreesWithModel = fc.asyncProperty(events, async (sent) => {
    await empty();
    let model: [string, number][] = [];
    for (const [id, version] of sent) {
      await list.record({ products: [drop(id, version, 200 + version)] });
      if (model.some(([held, heldVersion]) => held === id && heldVersion >= version)) continue;
      model = [[id, version], ...model.filter(([held]) => held !== id)];
    }
    expect((await list.read(10)).map(({ productId, formerPrice }) => [productId, formerPrice - 200])).toEqual(
      model,
    );
  });
  await fc.assert(agreesWithModel, { seed: 7, numRuns: 50 });
});

test('the list keeps the newest 1,000 drops', async () => {
  await list.record({ products: Array.from({ length: 9000 }, (_, n) => drop(`p${n}`)) });
  await list.record({ products: [drop('last')] });
  const kept = (await list.read(2000)).map(({ productId }) => productId);
  expect([kept.length, kept[0], kept.at(-1)]).toEqual([1000, 'last', 'p8001']);
});

test('the feed is empty while Redis is down', async () => {
  await redis.stop();
  expect(await page()).toEqual({ items: [], nextCursor: null });
});
