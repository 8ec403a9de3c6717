import { Database, type Viewer } from '@hotshelf/platform';
import { randomUUID } from 'node:crypto';
import { afterEach, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { AudienceModule } from '../../apps/product-service/src/audience/audience.module.js';
import { ProductViews } from '../../apps/product-service/src/catalog/views/product-views.service.js';
import { startApp, type TestApp } from '../platform/app.js';
import { inspect } from '../redis/support.js';
import { createDatabase } from '../support/postgres.js';
import { startProxy } from '../support/proxy.js';
import { startRedis } from '../support/redis.js';
import { JWT_SECRET, signedIn } from '../support/shoppers.js';

const DAY_MS = 86_400_000;
const NOW = Date.now();
const [MUG, CAP] = [randomUUID(), randomUUID()];

let redis: Awaited<ReturnType<typeof startRedis>>;
let postgres: Awaited<ReturnType<typeof startProxy>>;
let shop: TestApp;
beforeAll(async () => {
  redis = await startRedis();
  const url = new URL(await createDatabase());
  postgres = await startProxy({ port: Number(url.port) });
  url.port = String(postgres.port);
  shop = await startApp(
    { imports: [AudienceModule] },
    { REDIS_URL: redis.url, DATABASE_URL: url.href, JWT_SECRET, WORKERS: 'off' },
  );
});
beforeEach(async () => {
  vi.setSystemTime(NOW);
  const keys = await audienceKeys();
  if (keys.length > 0) await inspect(redis.url).unlink(keys);
});
afterEach(() => void vi.useRealTimers().restoreAllMocks());

const audienceKeys = (pattern = '*') => inspect(redis.url).keys(`*:audience:${pattern}`);
const date = (daysAgo: number) => new Date(NOW - daysAgo * DAY_MS).toISOString().slice(0, 10);
const report = async (query = '') => (await shop.admin('GET', `/v1/admin/audience?${query}`)).body;
const streak = async (sub: string) =>
  (await shop.request('GET', '/v1/me/streak', { headers: await signedIn(sub) })).body;

const view = (viewer?: Viewer, productId: string = MUG) =>
  shop.app
    .get(ProductViews)
    .announce({ productId, viewer, categories: [], listed: true, address: '203.0.113.1' });

async function on(daysAgo: number, views: () => Promise<unknown>) {
  vi.setSystemTime(NOW - daysAgo * DAY_MS);
  await views();
  vi.setSystemTime(NOW);
}

async function each(from: number, to: number, act: (number: number) => Promise<unknown>) {
  const views = Array.from({ length: 200 }, async () => {
    while (from < to) await act(from++);
  });
  await Promise.all(views);
}

test('a posted view shows in the next report, and only an admin sees it', async () => {
  const body = { title: 'Mug', variants: [{ price: 100 }] };
  const { id } = (await shop.admin('POST', '/v1/admin/products', { body })).body;
  const ann = await signedIn('ann');
  for (const headers of [ann, ann, { 'x-visitor-id': '00000000-0000-4000-8000-000000000000' }, {}, {}]) {
    await shop.request('POST', '/v1/products/mug/views', { headers });
  }
  const week = await report(`productId=${id}`);
  expect(week).toMatchObject({ from: date(6), to: date(0), productId: id, uniqueVisitors: 3 });
  expect(week.days.slice(5)).toEqual([
    { date: date(1), uniqueVisitors: 0, activeShoppers: 0 },
    { date: date(0), uniqueVisitors: 3, activeShoppers: 1 },
  ]);
  expect((await shop.request('GET', '/v1/admin/audience', { headers: ann })).status).toBe(401);
});

test('100,000 visitors are counted within 2%, by day, by product and once over a range', async () => {
  await on(1, () => each(0, 10_000, (number) => view(`visitor:${number * 20}`, CAP)));
  await each(0, 100_000, (number) => view(`visitor:${number}`));
  const [all, mug, cap] = await Promise.all([
    report(),
    report(`productId=${MUG}`),
    report(`productId=${CAP}`),
  ]);
  for (const [estimate, truth] of [
    [all.days[6].uniqueVisitors, 100_000],
    [all.uniqueVisitors, 105_000],
    [mug.uniqueVisitors, 100_000],
    [cap.uniqueVisitors, 10_000],
  ]) {
    expect(Math.abs(estimate / truth - 1)).toBeLessThan(0.02);
  }
});

test('a day counts 20,000 products, and reports the others as unknown rather than unseen', async () => {
  await view('visitor:a');
  await each(1, 20_050, (number) => view('visitor:a', `product-${number}`));
  await Promise.all([view('visitor:b'), view('visitor:c', CAP)]);
  expect(await audienceKeys('*product-*')).toHaveLength(19_999);
  const reports = await Promise.all([report(), report(`productId=${MUG}`), report(`productId=${CAP}`)]);
  expect(reports.map(({ uniqueVisitors }) => uniqueVisitors)).toEqual([3, 2, null]);
});

test.each(
  [
    [[], 0, false],
    [[0, 1, 2, 4], 3, true],
    [[1, 2], 2, false],
    [[2, 3], 0, false],
    [Array.from({ length: 370 }, (_, index) => index), 365, true],
  ].map(([daysAgo, days, activeToday]) => ({ daysAgo: daysAgo as number[], days, activeToday })),
)('a streak counts the consecutive days up to today or yesterday (%#)', async ({ daysAgo, ...expected }) => {
  for (const day of daysAgo) await on(day, () => view('shopper:bob'));
  expect(await streak('bob')).toEqual(expected);
});

test('any shopper id takes one bit, also when first views race, and every key expires', async () => {
  const subs = ['4000000000', '-1', 'auth0|{ż}', 'x'.repeat(255)];
  await Promise.all([...subs, ...subs].map((sub) => view(`shopper:${sub}`)));
  expect((await report()).days[6].activeShoppers).toBe(4);
  const client = inspect(redis.url);
  expect(await client.strlen((await audienceKeys('{active}*'))[0]!)).toBeLessThan(4);
  const ttls = await Promise.all((await audienceKeys()).map((key) => client.ttl(key)));
  expect(ttls.map((ttl) => ttl > 0)).toEqual([true, true, true, true]);
});

test.each([
  ['from', 'from=2027-02-30'],
  ['from', `from=${date(92)}`],
  ['from', `from=${date(1)}&to=${date(2)}`],
  ['to', 'to=0001-01-01'],
  ['to', `from=${date(0)}&to=9999-12-31`],
  ['productId', 'productId=mug'],
])('a report with a bad %s is refused by name: %s', async (field, query) => {
  expect(await report(query)).toMatchObject({ status: 400, errors: [{ field }] });
});

test('a shopper costs Postgres one query, however many views follow', async () => {
  const query = vi.spyOn(shop.app.get(Database), 'query');
  for (const daysAgo of [1, 1, 0, 0]) await on(daysAgo, () => view('shopper:cy'));
  expect(query).toHaveBeenCalledTimes(1);
});

test('a view is taken while Postgres is frozen or cut off', async () => {
  await view('shopper:dee');
  const frozen = postgres.hold();
  await on(1, () => Promise.all([view('shopper:dee'), view('shopper:eve')]));
  frozen.release();
  await expect.poll(async () => (await streak('eve')).days).toBe(1);
  expect((await streak('dee')).days).toBe(2);

  const cut = postgres.cutBeforeReply(/shopper_bits/);
  await Promise.all([view('shopper:fay'), cut]);
  expect((await report()).days[6]).toMatchObject({ uniqueVisitors: 2, activeShoppers: 1 });
});

test('while Redis is down a view is taken without Postgres, and reports are refused', async () => {
  await redis.stop();
  const query = vi.spyOn(shop.app.get(Database), 'query');
  await view('shopper:gus');
  expect(query).not.toHaveBeenCalled();
  expect([(await report()).status, (await streak('gus')).status]).toEqual([503, 503]);
});
