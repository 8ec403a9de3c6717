import { Redis } from 'ioredis';
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { create, patch, queuedBehind, titles } from '../catalog/shop.js';
import { hasFeature } from '../support/features.js';
import { barrierAt, csv, imported } from '../support/imports.js';
import { startRedis } from '../support/redis.js';
import { startService } from '../support/service.js';

const redis = await startRedis();
let service = await startService({ REDIS_URL: redis.url });

const inMs = (ms: number) => new Date(Date.now() + ms).toISOString();
const post = (fields: object) =>
  service.admin('POST', '/v1/admin/sales', { body: { percentOff: 50, endsAt: inMs(3_600_000), ...fields } });
const remove = async ({ id }: any) => (await service.admin('DELETE', `/v1/admin/sales/${id}`)).status;
const list = async (query = 'limit=100') => (await service.admin('GET', `/v1/admin/sales?${query}`)).body;
const reaches = ({ id }: any, status: string) =>
  expect
    .poll(async () => (await list()).items.find((sale: any) => sale.id === id)?.status, { interval: 10 })
    .toBe(status);
async function running(fields: object) {
  const { body } = await post(fields);
  await reaches(body, 'running');
  return body;
}
/** Brings the end forward, with no job to announce it. */
async function endNow(sale: any) {
  await service.sql('UPDATE sales SET ends_at = now(), due_at = now() WHERE id = $1', [sale.id]);
  await reaches(sale, 'ended');
}
async function prices({ id }: any) {
  const { variants } = (await service.request('GET', `/v1/products/${id}`)).body;
  return variants.map(({ price, compareAtPrice }: any) => [price, compareAtPrice]);
}
async function onRedis<T>(command: (client: Redis) => Promise<T>) {
  const client = new Redis(redis.url);
  return command(client).finally(() => client.disconnect());
}
const delayedJobs = () =>
  onRedis((client) => client.zcard(`${service.env.REDIS_NAMESPACE}:{queues}:sales:delayed`));

test('prices fall at the start and return at the end, in lists too, while admins see the regular ones', async () => {
  const mug = await create(service, {
    categories: ['Timed > Mugs'],
    variants: [{ price: 100, compareAtPrice: 120 }],
  });
  const { body: sale } = await post({ category: 'timed', startsAt: inMs(700), endsAt: inMs(1700) });
  expect([sale.status, await prices(mug)]).toEqual(['scheduled', [[100, 120]]]);
  expect(await titles(service, 'category=timed&maxPrice=50')).toEqual([]);
  await reaches(sale, 'running');
  expect(await prices(mug)).toEqual([[50, 100]]);
  expect(await titles(service, 'category=timed&maxPrice=50&onSale=true')).toEqual(['Mug']);
  const { body: seen } = await service.admin('GET', `/v1/admin/products/${mug.id}`);
  expect(seen).toMatchObject({ minPrice: 100, variants: mug.variants });
  await reaches(sale, 'ended');
  expect(await prices(mug)).toEqual([[100, 120]]);
});

test('a sale price is exact, rounds down, and is never free', async () => {
  const variants = [0, 1, 2, 100, 999, 9_999_999_999_997].map((price) => ({ price }));
  const mug = await create(service, { variants });
  await running({ productIds: [mug.id], percentOff: 67 });
  expect(await prices(mug)).toEqual([
    [0, null],
    [1, null],
    [1, 2],
    [33, 100],
    [329, 999],
    [3_299_999_999_999, 9_999_999_999_997],
  ]);
});

test('overlapping sales give the lowest price, and deleting one takes effect before the reply', async () => {
  const mug = await create(service, { categories: ['Overlap'], status: 'unlisted' });
  const jobs = await delayedJobs();
  const deep = await running({ productIds: [mug.id], percentOff: 30 });
  const slight = await running({ category: 'overlap', percentOff: 10 });
  expect([await prices(mug), await delayedJobs()]).toEqual([[[70, 100]], jobs + 2]);
  expect([await remove(deep), await prices(mug)]).toEqual([204, [[90, 100]]]);
  expect([await remove(slight), await prices(mug), await remove(slight)]).toEqual([204, [[100, null]], 404]);
  await expect.poll(delayedJobs).toBe(jobs);
  await service.admin('DELETE', `/v1/admin/products/${mug.id}`);
});

test.runIf(hasFeature('imports'))(
  'edits, imports, new products and moves keep to a running sale at once',
  async () => {
    const file = (price: number) => csv('sku,title,category,price', `K-1,Kettle,Edits,${price}`);
    await imported(service, file(10));
    const draft = await create(service, { categories: ['Edits'], status: 'draft' });
    await running({ category: 'edits' });
    await imported(service, file(30));
    expect(await prices({ id: 'kettle' })).toEqual([[1500, 3000]]);
    expect(await imported(service, file(30))).toMatchObject({ updated: 0 });

    const mug = await create(service, { categories: ['Edits > Mugs'] });
    await patch(service, mug.id, { variants: [...mug.variants, { price: 400 }] });
    expect(await prices(mug)).toEqual([
      [50, 100],
      [200, 400],
    ]);
    await patch(service, mug.id, { categories: [] });
    expect(await prices(mug)).toEqual([
      [100, null],
      [400, null],
    ]);
    await patch(service, draft.id, { status: 'active' });
    expect(await prices(draft)).toEqual([[50, 100]]);
  },
);

test('a product that is being created while its sale is deleted does not keep the discount', async () => {
  const first = await create(service, { categories: ['Race'] });
  const sale = await running({ category: 'race' });
  await patch(service, first.id, { categories: [] });
  const [late] = await queuedBehind<any>(service, 'LOCK variants IN SHARE MODE', [
    () => create(service, { categories: ['Race'] }),
    () => remove(sale),
  ]);
  expect(await prices(late)).toEqual([[100, null]]);
});

test('a move into a category that waited for a lock until its sale had ended gets no discount', async () => {
  await create(service, { categories: ['Brief'] });
  const mug = await create(service, { title: 'Latecomer' });
  const barrier = await barrierAt(service, 'Latecomer');
  const sale = await running({ category: 'brief' });
  const move = patch(service, mug.id, { categories: ['Brief'] });
  await barrier.reached();
  await endNow(sale);
  await barrier.lift();
  await move;
  expect(await prices(mug)).toEqual([[100, null]]);
});

test.each([
  ['productIds', {}],
  ['productIds', { productIds: [randomUUID()], category: 'timed' }],
  ['productIds.0', { productIds: [randomUUID()] }],
  ['category', { category: 'Timed > Mugs' }],
  ['percentOff', { category: 'timed', percentOff: 100 }],
  ['percentOff', { category: 'timed', percentOff: 0.2 }],
  ['startsAt', { category: 'timed', startsAt: '2030-01-01T09:00:00' }],
  ['startsAt', { category: 'timed', startsAt: '0000-01-01T09:00:00Z' }],
  ['endsAt', { category: 'timed', endsAt: inMs(-1000) }],
  ['endsAt', { category: 'timed', startsAt: inMs(7_200_000) }],
])('a sale with a wrong %s is refused: %j', async (field, fields) => {
  expect(await post(fields)).toMatchObject({ status: 400, body: { errors: [{ field }] } });
});

test('sales are listed in pages, and only to admins', async () => {
  const first = await list('limit=2');
  expect([...first.items, ...(await list(`cursor=${first.nextCursor}`)).items]).toEqual((await list()).items);
  expect((await service.request('GET', '/v1/admin/sales')).status).toBe(401);
});

test.runIf(hasFeature('imports'))(
  'a large sale works in batches, resumes after a crash and a wiped Redis, and ends while Redis is down',
  async () => {
    const rows = Array.from({ length: 1100 }, (_, n) => `Bulk ${n},Bulk,1`);
    await imported(service, csv('title,category,price', ...rows));
    const cut = async () => (await service.request('GET', '/v1/facets?category=bulk&maxPrice=50')).body.total;
    const barrier = await barrierAt(service, 'Bulk 700');
    const { body: sale } = await post({ category: 'bulk' });
    await barrier.reached();
    expect(await cut()).toBe(500);
    await service.kill();
    await barrier.lift();
    await onRedis((client) => client.flushall());
    service = await service.replica();
    await reaches(sale, 'running');
    await expect.poll(cut).toBe(1100);

    await redis.stop();
    await endNow(sale);
    expect(await cut()).toBe(0);
    expect((await post({ category: 'bulk' })).status).toBe(201);
  },
);
