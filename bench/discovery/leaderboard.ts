import { Redis } from 'ioredis';
import { deepStrictEqual, ok } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { LeaderboardService, type Standing } from '../../libs/redis/src/index.js';
import type { Contender, Subject } from '../harness/comparison.js';
import { startHotshelf } from '../harness/hotshelf.js';
import { liveCopy } from './live-copy.js';
import type { Scenario } from './scenario.js';
import { bearer } from '../shop/bearer.js';
import { callShop, currentShop, postgresPool, type Shop } from '../shop/shop.js';

const FRIENDS = 50;
/** Real shoppers, for the routes. The other members are loaded in bulk. */
const SHOPPERS = Array.from({ length: FRIENDS + 1 }, (_, index) => `shopper-${index}`);
const [FOLLOWER, LONER] = SHOPPERS as [string, string];
const ALL_TIME = `period = 'all' AND starts_at = 'epoch'`;

const members = ({ products }: Shop): number => (products < 1_000_000 ? products : 10_000_000);
const bulkMembers = (shop: Shop): number => members(shop) - SHOPPERS.length;

/** Gives members from all over the board. */
function memberPicker(): (index: number) => string {
  const count = bulkMembers(currentShop());
  return (index) => String(1 + ((index * 1_000_003) % count)).padStart(16, '0');
}

/** Gives a viewer and their friends. */
function circlePicker(): (index: number) => string[] {
  const member = memberPicker();
  return (index) => SHOPPERS.map((_, place) => member(index * SHOPPERS.length + place));
}

async function prepare(shop: Shop): Promise<void> {
  const startedAt = performance.now();
  const seconds = (): string => ((performance.now() - startedAt) / 1000).toFixed(1);
  const [pool, redis] = [postgresPool(), new Redis(shop.redisUrl)];
  await pool.query(`
    DROP INDEX loyalty_totals_by_points;
    INSERT INTO loyalty_totals SELECT 'all', 'epoch', lpad(n::text, 16, '0'), abs(hashint4(n) % 100000)
      FROM generate_series(1, ${bulkMembers(shop)}) n;
    CREATE INDEX loyalty_totals_by_points ON loyalty_totals (period, starts_at, points, alias)`);
  const loaded = seconds();
  await pool.query('ANALYZE loyalty_totals');
  // The service then finds this index missing, and builds it alone.
  await redis.del(`${shop.namespace}:index:{index:loyalty}`);
  await pool.query('VACUUM loyalty_totals');
  await liveCopy('loyalty');
  console.log(
    `${members(shop).toLocaleString('en')} members: loaded in ${loaded} s, ranked by ${seconds()} s.`,
  );

  const admin = { authorization: `Bearer ${shop.adminKey}`, 'content-type': 'application/json' };
  const headers = await bearer(FOLLOWER);
  for (const [index, shopperId] of SHOPPERS.entries()) {
    const body = JSON.stringify({ shopperId, points: 50_000 + index });
    await callShop('/v1/admin/points', { method: 'POST', headers: admin, body });
    if (shopperId !== FOLLOWER) await callShop(`/v1/me/following/${shopperId}`, { method: 'PUT', headers });
  }
  while ((await pool.query('SELECT FROM outbox LIMIT 1')).rowCount) await sleep(100);
  redis.disconnect();
  await pool.end();
}

/** The service's own board, through the library and through plain commands. */
async function openBoard(
  url: string,
): Promise<{ boards: LeaderboardService; copy: string; redis: Redis; key: string }> {
  const { namespace } = currentShop();
  const redis = new Redis(url, { enableAutoPipelining: true });
  const copy = await liveCopy('loyalty');
  const app = await startHotshelf({ url, namespace });
  return { boards: app.get(LeaderboardService), copy, redis, key: `${namespace}:board:{${copy}}|all-0` };
}

type Ask = (index: number) => Promise<unknown>;

function rankInPostgres(): Ask {
  const [pool, member] = [postgresPool(), memberPicker()];
  const text = `
    SELECT alias AS member, points::int,
      1 + (SELECT count(*) FROM loyalty_totals WHERE ${ALL_TIME} AND points > mine.points)::int AS rank
    FROM loyalty_totals mine WHERE ${ALL_TIME} AND alias = $1`;
  return async (index) =>
    (await pool.query<Standing>({ name: 'rank', text, values: [member(index)] })).rows[0];
}

function friendsInPostgres(): Ask {
  const [pool, circle] = [postgresPool(), circlePicker()];
  const text = `
    SELECT alias AS member, points::int, (rank() OVER (ORDER BY points DESC))::int
    FROM loyalty_totals WHERE ${ALL_TIME} AND alias = ANY ($1) ORDER BY points DESC, alias DESC`;
  return async (index) =>
    (await pool.query<Standing>({ name: 'friends', text, values: [circle(index)] })).rows;
}

function agreeing(operate: Ask, reference: Ask): Subject {
  return { operate, verify: async (index) => deepStrictEqual(await operate(index), await reference(index)) };
}

function postgres(query: () => Ask): Contender {
  return async () => {
    const operate = query();
    return { operate, verify: async (index) => ok([await operate(index)].flat()[0]) };
  };
}

function overRest(shopperId: string, items: number): Contender {
  return async () => {
    const headers = await bearer(shopperId);
    const operate = (): Promise<{ items: unknown[]; me: { rank: number } }> =>
      callShop('/v1/me/leaderboard?limit=100', { headers });
    return {
      operate,
      async verify() {
        const board = await operate();
        ok(board.items.length === items && board.me.rank > 1);
      },
    };
  };
}

export const leaderboard: Scenario = {
  prepare,
  footprint: (shop) => ({ name: 'Leaderboard, one period', pattern: 'board:*', items: members(shop) }),
  comparisons: [
    {
      title: "Leaderboard: a member's rank",
      // A round lasts until its last answer, and Postgres counts millions of rows for each.
      callers: 16,
      target: 10,
      against: 'Postgres',
      contenders: {
        async Hotshelf(url) {
          const [{ boards, copy }, member] = [await openBoard(url), memberPicker()];
          return agreeing((index) => boards.rank(copy, member(index)), rankInPostgres());
        },
        Postgres: postgres(rankInPostgres),
        // It gives equal points different ranks.
        async 'Textbook recipe'(url) {
          const [{ redis, key }, member] = [await openBoard(url), memberPicker()];
          const operate = (index: number): Promise<[number | null, string | null]> =>
            Promise.all([redis.zrevrank(key, member(index)), redis.zscore(key, member(index))]);
          return { operate, verify: async (index) => ok(!(await operate(index)).includes(null)) };
        },
        'Over REST': overRest(LONER, 1),
      },
    },
    {
      title: `Leaderboard: a board of ${FRIENDS} friends`,
      callers: 64,
      target: 2,
      against: 'Postgres',
      contenders: {
        async Hotshelf(url) {
          const [{ boards, copy }, circle] = [await openBoard(url), circlePicker()];
          return agreeing((index) => {
            const [viewer, ...friends] = circle(index);
            return boards.friends(copy, viewer!, friends);
          }, friendsInPostgres());
        },
        Postgres: postgres(friendsInPostgres),
        // It leaves out the viewer. Only 10,000 viewers have a stored set of friends.
        async 'Textbook recipe'(url) {
          const [{ redis, key }, circle, viewers] = [await openBoard(url), circlePicker(), 10_000];
          for (let index = 0; index < viewers; index++)
            await redis.sadd(`friends:${index}`, circle(index).slice(1));
          const operate = async (index: number): Promise<string[]> => {
            const [friends, board] = [`friends:${index % viewers}`, `friends-board:${index % viewers}`];
            const [, entries] = await Promise.all([
              redis.zinterstore(board, 2, key, friends, 'WEIGHTS', 1, 0),
              redis.zrevrange(board, 0, -1, 'WITHSCORES'),
            ]);
            return entries;
          };
          return {
            operate,
            verify: async (index) => deepStrictEqual((await operate(index)).flat().length, FRIENDS * 2),
          };
        },
        'Over REST': overRest(FOLLOWER, FRIENDS + 1),
      },
    },
  ],
};
