import fc from 'fast-check';
import { beforeAll, expect, test, vi } from 'vitest';
import { StoreMap } from '../../apps/product-service/src/stores/store-map.service.js';
import { StoreRows } from '../../apps/product-service/src/stores/store-rows.service.js';
import { StoresModule } from '../../apps/product-service/src/stores/stores.module.js';
import { startApp, type TestApp } from '../platform/app.js';
import { eventually, inspect } from '../redis/support.js';
import { startRedis } from '../support/redis.js';

type Point = { lat: number; lng: number };
type Search = Point & { radiusKm: number; limit: number };

const MAX_LAT = 85.05112878;

/** Crowds of places: in a town, within a metre or two, across the antimeridian, and at the map's edges. */
const point = fc.oneof(
  around(52, 21, 0.5),
  around(-33.9, 151.2, 0.00001),
  around(-17, 180, 4),
  around(70, 180, 15),
  around(-80, 0, 100),
  fc.record({ lat: fc.constantFrom(MAX_LAT, -MAX_LAT, 0, 1e-200), lng: fc.constantFrom(180, -180, 0) }),
);
const stores = fc
  .sample(point, { seed: 1, numRuns: 200 })
  .map((place, index) => ({ id: `s${index}`, ...place }));
const searches = fc
  .sample(fc.tuple(point, fc.constantFrom(0.001, 30, 400, 1000), fc.constantFrom(1, 5, 100)), {
    seed: 2,
    numRuns: 150,
  })
  .map(([place, radiusKm, limit]) => ({ ...place, radiusKm, limit }));

function around(lat: number, lng: number, spread: number) {
  const offset = fc.noBias(fc.integer({ min: -1000, max: 1000 })).map((step) => (step / 1000) * spread);
  return fc.tuple(offset, offset).map(([north, east]) => ({
    lat: Math.max(-MAX_LAT, Math.min(MAX_LAT, lat + north / 2)),
    lng: ((lng + east + 540) % 360) - 180,
  }));
}

/** By the chord through the Earth, which shares no formula with the service. */
function plainSearch({ radiusKm, limit, ...centre }: Search) {
  const vector = ({ lat, lng }: Point) => {
    const [up, round] = [(lat * Math.PI) / 180, (lng * Math.PI) / 180];
    return [Math.cos(up) * Math.cos(round), Math.cos(up) * Math.sin(round), Math.sin(up)];
  };
  const km = (place: Point) =>
    2 *
    6371.0088 *
    Math.asin(Math.hypot(...vector(place).map((part, axis) => part - vector(centre)[axis]!)) / 2);
  return stores
    .filter((store) => km(store) <= radiusKm)
    .map((store) => [store.id, Math.round(km(store) * 1000) / 1000] as const)
    .sort((a, b) => a[1] - b[1] || (a[0] < b[0] ? -1 : 1))
    .slice(0, limit);
}

let redis: Awaited<ReturnType<typeof startRedis>>;
let shop: TestApp;
beforeAll(async () => {
  redis = await startRedis();
  shop = await startApp(
    { imports: [StoresModule] },
    { REDIS_URL: redis.url, RATE_LIMIT_PER_MINUTE: '100000' },
  );
  await Promise.all(stores.map(({ id, ...place }) => put(id, { name: id, ...place })));
});

const path = (id: string) => `/v1/admin/stores/${encodeURIComponent(id)}`;
const put = (id: string, body: object) => shop.admin('PUT', path(id), { body });
const nearby = async (query: object) =>
  (await shop.request('GET', `/v1/stores/nearby?${new URLSearchParams({ ...query })}`)).body;

async function expectPlainAnswers() {
  const answers = await Promise.all(searches.map(nearby));
  expect(answers.map(({ items }) => items.map((store: any) => [store.id, store.distanceKm]))).toEqual(
    searches.map(plainSearch),
  );
}

async function untilRedisAnswers() {
  const postgres = vi.spyOn(shop.app.get(StoreRows), 'nearest');
  await eventually(async () => {
    postgres.mockClear();
    await nearby({ lat: 0, lng: 0 });
    expect(postgres).not.toHaveBeenCalled();
  });
  postgres.mockRestore();
}

test('the nearest stores are those of a plain great-circle search', async () => {
  await untilRedisAnswers();
  await expectPlainAnswers();
});

test('a search whose circle covers the pole misses no store', async () => {
  await put('arctic', { name: 'Arctic', lat: 84.9, lng: 20 });
  const { items } = await nearby({ lat: 84.9, lng: -12, radiusKm: 600, limit: 100 });
  await shop.admin('DELETE', path('arctic'));
  expect(items.map(({ id }: any) => id)).toContain('arctic');
});

test('a store that is added, moved or deleted shows so in the next request', async () => {
  const [id, here, there] = ['Łódź/{1}', { lat: 10, lng: 10 }, { lat: 20, lng: 20 }];
  expect(await put(id, { name: 'Old', ...here })).toMatchObject({ status: 200, body: { id, name: 'Old' } });
  await put(id, { name: 'New', ...there });
  expect(await nearby(here)).toEqual({ items: [] });
  expect(await nearby(there)).toEqual({ items: [{ id, name: 'New', ...there, distanceKm: 0 }] });
  expect((await shop.request('DELETE', path(id))).status).toBe(401);
  expect((await shop.admin('DELETE', path(id))).status).toBe(204);
  expect((await shop.admin('DELETE', path(id))).status).toBe(404);
  expect(await nearby(there)).toEqual({ items: [] });
  await put(id, { name: 'Back', ...here });
  expect((await nearby(here)).items).toMatchObject([{ name: 'Back' }]);
  await shop.admin('DELETE', path(id));
});

test('a write that is overtaken cannot bring a deleted store back', async () => {
  const map = shop.app.get(StoreMap);
  const row = { id: 'late', name: 'Late', lat: 1, lng: 1 };
  await map.clear('copy');
  await map.write('copy', [
    { ...row, deleted: true, version: 2 },
    { ...row, deleted: false, version: 1 },
  ]);
  expect(await map.size('copy')).toBe(0);
});

test('places that Redis cannot hold, and malformed searches, are refused by name', async () => {
  expect((await put('pole', { name: 'Pole', lat: 86, lng: 0 })).body.detail).toMatch(
    /^lat: .*85.05112878.*poles/,
  );
  expect((await put('x'.repeat(65), { name: 'Long', lat: 0, lng: 0 })).body.errors).toMatchObject([
    { field: 'id' },
  ]);
  for (const [field, value] of [
    ['lat', -90],
    ['lat', ''],
    ['lng', 180.1],
    ['lng', '0x10'],
    ['radiusKm', 1001],
    ['radiusKm', -1],
  ] as const) {
    expect(await nearby({ lat: 0, lng: 0, [field]: value })).toMatchObject({
      status: 400,
      errors: [{ field }],
    });
  }
});

test('the answers stay the same when a key is lost, and after the map is rebuilt', async () => {
  const client = inspect(redis.url);
  await client.unlink(await client.keys('*:stores:*|places'));
  await expectPlainAnswers();
  await untilRedisAnswers();
  await expectPlainAnswers();
});

test('while Redis is down Postgres gives the same answers, and Redis then catches up', async () => {
  await redis.stop();
  await expectPlainAnswers();
  expect((await put('new', { name: 'New', lat: 30, lng: 30 })).status).toBe(200);
  await redis.start();
  await untilRedisAnswers();
  expect((await nearby({ lat: 30, lng: 30 })).items).toMatchObject([{ id: 'new' }]);
});
