import { expect, test } from 'vitest';
import { countStatuses } from '../platform/app.js';
import { holdLock } from '../platform/locks.js';
import { startPostgres } from '../support/postgres.js';
import { startSingle } from '../support/topologies.js';
import { isDatabaseRefusal } from './load.js';
import { eventually, openShop, readiness } from './shop.js';

const postgres = await startPostgres();
const shop = await openShop({
  DATABASE_URL: postgres.url,
  REDIS_URL: (await startSingle()).url,
  MAX_REQUESTS_IN_FLIGHT: '200',
});
const { load, replicas } = shop;

const REFUSAL = { status: 503, headers: { 'retry-after': '1' }, body: { code: 'database_unavailable' } };

/** The path of a cached product that the load does not write. */
async function cachedProduct() {
  const [{ admin, request }] = replicas;
  const body = { title: 'Unlisted', status: 'unlisted', variants: [{ price: 1 }] };
  const path = `/v1/products/${(await admin('POST', '/v1/admin/products', { body })).body.id}`;
  // The relay repeats the write's invalidation.
  await shop.handled();
  await shop.recovered();
  await request('GET', path);
  return path;
}

test('while Postgres restarts, cached products serve and the rest answer 503', async () => {
  const cached = await cachedProduct();
  await shop.expectToSurvive(() =>
    load.excusing(isDatabaseRefusal, async () => {
      await postgres.stop();
      await load.advance();
      for (const replica of replicas) {
        expect((await replica.request('GET', cached)).status).toBe(200);
        expect(await replica.request('GET', '/v1/products/not-cached')).toMatchObject(REFUSAL);
        expect(await readiness(replica)).toBe(503);
      }
      await postgres.start();
      await shop.recovered();
    }),
  );
});

test('while the pool is exhausted, a flood gets 503, and cached products and health checks serve', async () => {
  const cached = await cachedProduct();
  await shop.expectToSurvive(() =>
    load.excusing(isDatabaseRefusal, async () => {
      const lock = await holdLock(shop.databaseUrl, 'LOCK TABLE products');
      const floods = [];
      for (const replica of replicas) {
        const replies: { status: number }[] = [];
        const ask = async (index: number) =>
          replies.push(await replica.request('GET', `/v1/products/no-${index}`));
        floods.push(...Array.from({ length: 150 }, (_, index) => ask(index)));
        // All but those that took one of the ten connections are answered while the lock is held.
        await eventually(() => expect(countStatuses(replies)[503]).toBeGreaterThanOrEqual(140));
        expect(await replica.request('GET', '/v1/products/not-cached-either')).toMatchObject(REFUSAL);
        expect((await replica.request('GET', cached)).status).toBe(200);
        await eventually(async () => expect(await readiness(replica)).toBe(200));
      }
      await lock.lift();
      await Promise.all(floods);
      await shop.recovered();
    }),
  );
});
