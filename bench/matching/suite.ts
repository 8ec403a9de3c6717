import { Redis } from 'ioredis';
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { MatchPoolService } from '../../libs/redis/src/index.js';
import type { Comparison, Contender, Subject } from '../harness/comparison.js';
import { startHotshelf } from '../harness/hotshelf.js';

const RATINGS = 2000;
const WINDOW = 50;
/** After a tick, no two waiting tickets are within one window of each other. */
const MAX_UNMATCHED = RATINGS / WINDOW + 1;

interface Pool {
  join(owner: number, rating: number): Promise<unknown>;
  /** Matches all that it can, and reports each pair of owners. */
  tick(report: (owners: number[]) => void): Promise<unknown>;
}

const ratingOf = (owner: number): number => (Math.imul(owner, 2_654_435_761) >>> 8) % RATINGS;

/** An operation adds a ticket to one pool, and ends with the first tick that starts after that. */
function subject(pool: Pool): Subject {
  const matched = new Set<number>();
  const report = ([first, second]: number[]): void => {
    assert.ok(
      first !== second && !matched.has(first!) && !matched.has(second!),
      'A ticket was matched twice',
    );
    matched.add(first!).add(second!);
  };
  let current: Promise<unknown> = Promise.resolve();
  let next: Promise<unknown> | undefined;
  return {
    operate: async (owner) => {
      await pool.join(owner, ratingOf(owner));
      next ??= current = current.then(() => {
        next = undefined;
        return pool.tick(report);
      });
      await next;
    },
    verify: (operations) =>
      assert.ok(operations - matched.size <= MAX_UNMATCHED, 'Tickets were left waiting'),
  };
}

const hotshelf: Contender = async (url) => {
  const pools = (await startHotshelf({ url })).get(MatchPoolService).pools({ name: 'bench' });
  return subject({
    join: (owner, rating) => pools.join({ pool: 'one', owner: String(owner), rating }),
    tick: (report) =>
      pools.tick((matches) => {
        for (const { members } of matches) report(members.map(({ owner }) => Number(owner)));
      }),
  });
};

const TEXTBOOK_CLAIM = `
  for _, id in ipairs(ARGV) do if not redis.call('ZSCORE', KEYS[1], id) then return 0 end end
  redis.call('ZREM', KEYS[1], unpack(ARGV))
  return redis.call('ZREM', KEYS[2], unpack(ARGV))`;

/** Oldest ticket, its rating, its neighbours, claim. It has no lease, expiry, owners or record of the match. */
const textbook: Contender = async (url) => {
  // Joins have a connection of their own, so that the tick's commands never queue behind them.
  const [joins, redis] = [new Redis(url, { enableAutoPipelining: true }), new Redis(url)];
  const [byWait, byRating] = [randomUUID(), randomUUID()];
  const claim = (await redis.script('LOAD', TEXTBOOK_CLAIM)) as string;
  return subject({
    join: (owner, rating) =>
      Promise.all([joins.zadd(byRating, rating, owner), joins.zadd(byWait, Date.now(), owner)]),
    tick: async (report) => {
      for (let skipped = 0; ;) {
        const [anchor] = await redis.zrange(byWait, String(skipped), String(skipped));
        if (!anchor) return;
        const rating = Number(await redis.zscore(byRating, anchor));
        const near = await redis.zrangebyscore(byRating, rating - WINDOW, rating + WINDOW, 'LIMIT', 0, 2);
        const partner = near.find((id) => id !== anchor);
        if (!partner) skipped++;
        else if (await redis.evalsha(claim, 2, byWait, byRating, anchor, partner))
          report([+anchor, +partner]);
      }
    },
  });
};

export const comparisons: Comparison[] = [
  {
    title: 'Tickets, from joining to a match of two',
    callers: 1024,
    target: 2,
    contenders: { Hotshelf: hotshelf, 'Textbook tick of separate commands': textbook },
  },
];
