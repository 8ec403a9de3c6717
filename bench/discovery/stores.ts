import assert from 'node:assert/strict';
import { degreesOfLat, nearest } from '../../apps/product-service/src/stores/great-circle.js';
import type * as StoreMapService from '../../apps/product-service/src/stores/store-map.service.js';
import type * as StoreRowsService from '../../apps/product-service/src/stores/store-rows.service.js';
import type { NearbyQuery, Store } from '../../apps/product-service/src/stores/stores.schemas.js';
import { RedisService } from '../../libs/redis/src/index.js';
import { seededRandom } from '../../test/support/seeded-random.mjs';
import type { Subject } from '../harness/comparison.js';
import { startHotshelf } from '../harness/hotshelf.js';
import { built } from '../shop/built.js';
import type { Scenario } from './scenario.js';
import { callShop, currentShop, postgresPool } from '../shop/shop.js';
import { untilIndexed } from '../shop/start-shop.js';

const { StoreMap } = await built<typeof StoreMapService>('stores/store-map.service');
const { NEAREST } = await built<typeof StoreRowsService>('stores/store-rows.service');

const random = seededRandom(11);
/** Spread evenly over an area the size of the United States. */
const STORES: Store[] = Array.from({ length: 5000 }, (_, index) => ({
  id: `store-${index}`,
  name: `Store ${index}`,
  lat: 25 + random() * 24,
  lng: -125 + random() * 58,
}));
const COPY = 'bench';

function searchAt(index: number): NearbyQuery {
  const { lat, lng } = STORES[index % STORES.length]!;
  return { lat: lat + 0.1, lng, radiusKm: 100, limit: 10 };
}

function workload(search: (query: NearbyQuery) => Promise<unknown>): Subject {
  return {
    operate: (index) => search(searchAt(index)),
    verify: async (index) =>
      assert.deepEqual(await search(searchAt(index)), nearest(STORES, searchAt(index))),
  };
}

export const stores: Scenario = {
  async prepare(shop) {
    const headers = { authorization: `Bearer ${shop.adminKey}`, 'content-type': 'application/json' };
    const waiting = STORES.values();
    const load = async (): Promise<void> => {
      for (const { id, ...store } of waiting) {
        await callShop(`/v1/admin/stores/${id}`, { method: 'PUT', headers, body: JSON.stringify(store) });
      }
    };
    await Promise.all(Array.from({ length: 8 }, load));
    await untilIndexed(shop);
    const pool = postgresPool();
    await pool.query('VACUUM ANALYZE stores');
    await pool.end();
  },
  comparisons: [
    {
      title: 'Stores: the nearest 10 of 5,000 within 100 km',
      callers: 64,
      target: 2,
      against: 'Postgres',
      contenders: {
        async Hotshelf(url) {
          const app = await startHotshelf({ url, namespace: `${currentShop().namespace}-stores` });
          const map = new StoreMap(app.get(RedisService));
          await map.clear(COPY);
          await map.write(
            COPY,
            STORES.map((store) => ({ ...store, deleted: false, version: 1 })),
          );
          return workload((query) => map.nearest(COPY, query));
        },
        // The service's own query, on a B-tree of latitudes: no PostGIS.
        async Postgres() {
          const pool = postgresPool();
          return workload(async ({ lat, lng, radiusKm, limit }) => {
            const values = [lat, lng, degreesOfLat(radiusKm), radiusKm, limit];
            return (await pool.query({ name: 'nearest', text: NEAREST, values })).rows;
          });
        },
        'Over REST': async () =>
          workload(async ({ lat, lng, radiusKm, limit }) => {
            const path = `/v1/stores/nearby?lat=${lat}&lng=${lng}&radiusKm=${radiusKm}&limit=${limit}`;
            return (await callShop<{ items: unknown[] }>(path)).items;
          }),
      },
    },
  ],
  footprint: () => ({ name: 'Stores', pattern: 'stores:*', items: STORES.length }),
};
