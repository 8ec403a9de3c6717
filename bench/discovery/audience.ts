import assert from 'node:assert/strict';
import { dateOf, daysBetween, today } from '../../apps/product-service/src/audience/days.js';
import type * as UniqueVisitorsService from '../../apps/product-service/src/audience/unique-visitors.service.js';
import { RedisService } from '../../libs/redis/src/index.js';
import type { Subject } from '../harness/comparison.js';
import { startHotshelf } from '../harness/hotshelf.js';
import { built } from '../shop/built.js';
import type { Scenario } from './scenario.js';
import { bearer } from '../shop/bearer.js';
import { callShop, currentShop, postgresPool } from '../shop/shop.js';
import { loadEach, visitorId } from '../shop/views.js';

const { UniqueVisitors } = await built<typeof UniqueVisitorsService>('audience/unique-visitors.service');

const PRODUCT = '00000000-0000-4000-8000-000000000000';
/** Before today, which the other scenarios' views reach. */
const WEEK = daysBetween(today() - 7, today() - 1);
const [DAILY, NEW_DAILY] = [40_000, 10_000];
const VISITORS = DAILY + NEW_DAILY * (WEEK.length - 1);

function counting(operate: () => Promise<number | null>): Subject {
  return { operate, verify: async () => assert.ok(Math.abs((await operate())! / VISITORS - 1) < 0.02) };
}

export const audience: Scenario = {
  async prepare({ redisUrl, namespace }) {
    const app = await startHotshelf({ url: redisUrl, namespace, timeout: '10s' });
    const [visitors, pool] = [new UniqueVisitors(app.get(RedisService)), postgresPool()];
    await pool.query('CREATE TABLE bench_visits (visitor uuid, day integer, PRIMARY KEY (visitor, day))');
    for (const [index, day] of WEEK.entries()) {
      const ids = Array.from({ length: DAILY }, (_, number) => visitorId(index * NEW_DAILY + number));
      await loadEach(DAILY, (number) => visitors.record(day, PRODUCT, `visitor:${ids[number]}`));
      await pool.query('INSERT INTO bench_visits SELECT unnest($1::uuid[]), $2', [ids, day]);
    }
    await pool.query('VACUUM ANALYZE bench_visits');
    await Promise.all([pool.end(), app.close()]);
  },
  comparisons: [
    {
      title: 'Audience: 100,000 unique visitors over a week',
      callers: 8,
      target: 2,
      against: 'Postgres',
      contenders: {
        async Hotshelf(url) {
          const app = await startHotshelf({ url, namespace: currentShop().namespace });
          const visitors = new UniqueVisitors(app.get(RedisService));
          return counting(() => visitors.count(WEEK));
        },
        // Exact, where the others estimate.
        async Postgres() {
          const pool = postgresPool();
          const text = 'SELECT count(DISTINCT visitor)::int FROM bench_visits WHERE day = ANY ($1)';
          return counting(async () => (await pool.query<{ count: number }>(text, [WEEK])).rows[0]!.count);
        },
        // The whole report, with each day's visitors and active shoppers.
        async 'Over REST'() {
          const path = `/v1/admin/audience?from=${dateOf(WEEK[0]!)}&to=${dateOf(WEEK.at(-1)!)}`;
          const headers = { authorization: `Bearer ${currentShop().adminKey}` };
          return counting(
            async () => (await callShop<{ uniqueVisitors: number }>(path, { headers })).uniqueVisitors,
          );
        },
      },
    },
    {
      title: "Audience: a shopper's view, then their streak",
      callers: 64,
      target: 1,
      contenders: {
        async 'Over REST'() {
          const headers = await bearer('regular');
          const operate = async (): Promise<unknown> => {
            await callShop('/v1/products/product-1/views', { method: 'POST', headers });
            return callShop('/v1/me/streak', { headers });
          };
          return {
            operate,
            verify: async () => assert.deepEqual(await operate(), { days: 1, activeToday: true }),
          };
        },
      },
    },
  ],
  footprint: () => ({
    name: 'Unique visitors, a day',
    pattern: `audience:{visitors}|${dateOf(WEEK[0]!)}|shop`,
    items: 1,
  }),
};
