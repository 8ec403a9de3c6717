import assert from 'node:assert/strict';
import type * as VisitorSession from '../../apps/product-service/src/visitor-session/visitor-session.service.js';
import { RateLimitService, RedisService } from '../../libs/redis/src/index.js';
import type { Subject } from '../harness/comparison.js';
import { startHotshelf } from '../harness/hotshelf.js';
import { built } from '../shop/built.js';
import type { Scenario } from './scenario.js';
import { callShop, currentShop, postgresPool } from '../shop/shop.js';
import { loadEach, visitorId } from '../shop/views.js';

const { VisitorSessionService } = await built<typeof VisitorSession>(
  'visitor-session/visitor-session.service',
);

const VISITORS = 4000;
const SESSION = { locale: 'en-GB', currency: 'GBP', theme: 'dark' };

const READ = `
  UPDATE bench_sessions SET used_at = now() WHERE visitor = $1 AND used_at > now() - interval '30 days'
  RETURNING fields`;

function workload(read: (visitor: string) => Promise<unknown>): Subject {
  const operate = (index: number): Promise<unknown> => read(visitorId(index % VISITORS));
  return { operate, verify: async (index) => assert.deepEqual(await operate(index), SESSION) };
}

export const visitorSession: Scenario = {
  async prepare() {
    const pool = postgresPool();
    await pool.query(`CREATE UNLOGGED TABLE bench_sessions (visitor uuid PRIMARY KEY, fields jsonb, used_at timestamptz)
      WITH (fillfactor = 70)`);
    await loadEach(VISITORS, async (number) => {
      const headers = { 'x-visitor-id': visitorId(number), 'content-type': 'application/json' };
      await callShop('/v1/me/session', { method: 'PATCH', headers, body: JSON.stringify(SESSION) });
      await pool.query('INSERT INTO bench_sessions VALUES ($1, $2, now())', [visitorId(number), SESSION]);
    });
    await pool.end();
  },
  comparisons: [
    {
      title: 'Visitor session: a read that renews the expiry',
      callers: 64,
      target: 2,
      against: 'Postgres',
      contenders: {
        async Hotshelf(url) {
          const app = await startHotshelf({ url, namespace: currentShop().namespace });
          const sessions = new VisitorSessionService(app.get(RedisService), app.get(RateLimitService));
          return workload((visitor) => sessions.read(`visitor:${visitor}`));
        },
        async Postgres() {
          const pool = postgresPool();
          return workload(
            async (visitor) =>
              (await pool.query<{ fields: unknown }>({ name: 'read', text: READ, values: [visitor] }))
                .rows[0]!.fields,
          );
        },
        'Over REST': async () =>
          workload((visitor) => callShop('/v1/me/session', { headers: { 'x-visitor-id': visitor } })),
      },
    },
  ],
  footprint: () => ({ name: 'Visitor sessions', pattern: 'session:*', items: VISITORS }),
};
