import {
  type Match,
  type MatchPoolOptions,
  type MatchPools,
  MatchPoolService,
  type Ticket,
} from '@hotshelf/redis';
import calculateSlot from 'cluster-key-slot';
import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { seededRandom } from '../support/seeded-random.mjs';
import { takeRedisClock } from './clock.js';
import { startProcess } from './processes/start-process.js';
import { deployment, eventually, inspect, startReplica } from './support.js';

async function start(options: Partial<MatchPoolOptions> = {}, shared = deployment({ timeout: '5s' })) {
  const { app, redis } = await startReplica(shared);
  const service = app.get(MatchPoolService);
  const client = inspect();
  const keys = (pattern: string) => client.keys(`${redis.namespace}:${pattern}`);
  return { service, redis, client, keys, pools: service.pools({ name: 'games', ...options }) };
}

let owners = 0;
const joinAll = (pools: MatchPools, ratings: number[], pool = 'eu') =>
  Promise.all(ratings.map((rating) => pools.join({ pool, owner: `owner ${owners++}`, rating })));
const farApart = (length: number) => Array.from({ length }, (_, index) => (index + 1) * 10_000);
const at = ({ id, owner }: Ticket<undefined>, pool = 'eu') => ({ pool, owner, id });
const ratingsOf = (matches: Match<undefined>[]) =>
  matches.map(({ members }) => members.map(({ rating }) => rating)).sort((a, b) => a[0]! - b[0]!);

async function drain(pools: MatchPools) {
  const stored: Match<undefined>[] = [];
  while (await pools.tick((matches) => stored.push(...matches)));
  return stored;
}

it('groups as a plain model does: the longest wait first, with its nearest on both sides', async () => {
  const { service } = await start();
  let run = 0;
  const anyRatings = fc.uniqueArray(fc.integer({ min: -300, max: 300 }), { maxLength: 150, size: 'max' });
  await fc.assert(
    fc.asyncProperty(anyRatings, fc.integer({ min: 2, max: 6 }), async (ratings, groupSize) => {
      const pools = service.pools({ name: `model-${run++}`, groupSize, window: { initial: 20, widenBy: 0 } });
      await joinAll(pools, ratings);
      const waiting = new Set(ratings);
      const expected = [];
      for (const anchor of waiting) {
        const distance = (rating: number) => Math.abs(rating - anchor);
        const near = [...waiting].filter((rating) => distance(rating) <= 20);
        const group = near.sort((a, b) => distance(a) - distance(b) || b - a).slice(0, groupSize);
        if (group.length < groupSize) continue;
        expected.push(group);
        for (const rating of group) waiting.delete(rating);
      }
      expect(ratingsOf(await drain(pools))).toEqual(expected.sort((a, b) => a[0]! - b[0]!));
    }),
    { seed: 7, numRuns: 40 },
  );
});

it('widens the window from 50 by 25 every 5 s, up to 400', async () => {
  const { pools, redis } = await start();
  const clock = takeRedisClock(redis);
  const startedAt = clock.now;
  for (const gap of [50, 75, 76, 400, 401]) await joinAll(pools, [0, gap], `gap ${gap}`);
  const gapsAt = async (ms: number) => {
    clock.now = startedAt + ms;
    return ratingsOf(await drain(pools)).map(([, gap]) => gap);
  };
  expect(await gapsAt(0)).toEqual([50]);
  expect(await gapsAt(4999)).toEqual([]);
  expect(await gapsAt(5000)).toEqual([75]);
  expect(await gapsAt(69_000)).toEqual([76]);
  expect(await gapsAt(70_000)).toEqual([400]);
  expect(await gapsAt(500_000)).toEqual([]);
});

it('matches in one tick behind thousands of tickets that cannot be matched', async () => {
  const { pools } = await start();
  await joinAll(pools, [...farApart(3000), 7, 7]);
  const stored: Match<undefined>[] = [];
  await pools.tick((matches) => stored.push(...matches));
  expect(ratingsOf(stored)).toEqual([[7, 7]]);
});

it('gives an owner one ticket in a pool, which nobody else can see or cancel', async () => {
  const { service } = await start();
  const pools = service.pools<string>({ name: 'games' });
  const [pool, owner, data] = ['e u}{ż', 'a b|\n"ż"', 'x y\n\ud800'];
  const [first, second] = await Promise.all(
    [1, 2].map((rating) => pools.join({ pool, owner, rating, data })),
  );
  const { id } = first!;
  expect(second).toEqual({ id, owner, rating: 1, data, status: 'waiting', matchId: null });
  expect(await pools.cancel({ pool, owner: 'a', id })).toBeUndefined();
  expect(await pools.get({ pool, owner, id })).toEqual(first);
  expect(await pools.cancel({ pool, owner, id })).toEqual({ ...first, status: 'cancelled' });
  expect(await pools.get({ pool, owner: 'a', id })).toBeUndefined();
  expect((await pools.join({ pool, owner, rating: 1 })).id).not.toBe(id);
});

it('never matches an expired ticket, and leaves only keys that expire', async () => {
  const { pools, redis, client, keys } = await start({ ttl: '1m' });
  const clock = takeRedisClock(redis);
  const old = await joinAll(pools, Array(450).fill(1));
  clock.now += 60_001;
  expect(await pools.cancel(at(old[0]!))).toMatchObject({ status: 'expired' });
  expect((await pools.join({ ...at(old[1]!), rating: 2 })).id).not.toBe(old[1]!.id);
  expect(await drain(pools)).toEqual([]);
  expect(await pools.get(at(old[449]!))).toMatchObject({ status: 'expired' });

  const slots = (await keys('*{match*')).map((key) => calculateSlot(key));
  expect(new Set(slots).size).toBe(1);
  clock.now += 60_001;
  await drain(pools);
  const lives = await Promise.all((await keys('match:*')).map((key) => client.pttl(key)));
  expect(lives.map((ms) => ms > 0)).toEqual(Array(451).fill(true));
});

it('keeps a match until it is stored, and tells a late cancel its id', async () => {
  const { pools } = await start();
  const [ticket] = await joinAll(pools, [1, 1]);
  await expect(pools.tick(() => Promise.reject(new Error('No database')))).rejects.toThrow('No database');
  const { status, matchId } = (await pools.cancel(at(ticket!)))!;
  expect(status).toBe('matched');
  const match = await pools.unconfirmedMatch('eu', matchId!);
  expect(match).toMatchObject({ id: matchId, pool: 'eu', members: [{ id: ticket!.id }, {}] });

  await joinAll(pools, [500]);
  expect(await drain(pools)).toEqual([match]);
  expect(await pools.unconfirmedMatch('eu', matchId!)).toBeUndefined();
});

it('claims nothing more once another worker has the lease', async () => {
  const { pools, client, keys } = await start();
  await joinAll(pools, Array(1000).fill(1));
  let batches = 0;
  await pools.tick(async () => {
    batches++;
    const [lock] = await keys('lock:{match:games:eu}');
    await client.hincrby(lock!, 'token', 1);
  });
  expect(batches).toBe(1);
});

it('does not miss a ticket that joins as a worker finds its pool empty', async () => {
  const { pools } = await start();
  await joinAll(pools, [1, 1]);
  await pools.tick(() => joinAll(pools, [2, 2]));
  expect(ratingsOf(await drain(pools))).toEqual([[2, 2]]);
});

it('refuses tickets and pools past its bounds, and bad input, by name', async () => {
  const { pools, service } = await start({ maxTickets: 2, maxPools: 1 });
  await joinAll(pools, [1, 1]);
  await expect(joinAll(pools, [1])).rejects.toMatchObject({ code: 'POOL_FULL' });
  await expect(joinAll(pools, [1], 'us')).rejects.toThrow('maxPools');
  await drain(pools);
  expect(await joinAll(pools, [1], 'us')).toMatchObject([{ status: 'waiting' }]);

  await expect(joinAll(pools, [NaN], 'us')).rejects.toThrow('rating');
  await expect(joinAll(pools, [1], '')).rejects.toThrow('pool must');
  expect(() => service.pools({ name: 'a', groupSize: 1 })).toThrow('groupSize');
  expect(() => service.pools({ name: 'a:b' })).toThrow('name');
});

it('ends each of 10,000 tickets in one way, with three workers, one frozen, and racing cancels', async () => {
  const shared = deployment({ timeout: '10s' });
  const options = { name: 'games', groupSize: 3, lease: '300ms' } as const;
  const [{ pools, service, keys }, frozen, ...others] = await Promise.all([
    start(options, shared),
    startProcess('match-pool-jobs.mjs', shared),
    startProcess('match-pool-jobs.mjs', shared),
    startProcess('match-pool-jobs.mjs', shared),
  ]);
  const random = seededRandom(7);
  const poolOf = new Map<string, string>();
  const address = (ticket: Ticket<undefined>) => at(ticket, poolOf.get(ticket.id));
  const tickets: Ticket<undefined>[] = [];
  const anyRatings = (length: number) => Array.from({ length }, () => Math.floor(random() * 3000));
  async function add(ratings: number[], pool: string) {
    const added = await joinAll(pools, ratings, pool);
    for (const { id } of added) poolOf.set(id, pool);
    tickets.push(...added);
    return added;
  }

  const loners = await add(farApart(100), 'pool 0');
  await add(anyRatings(900), 'pool 0');
  const held: Match<undefined>[] = await frozen.run('work', { options, freeze: true });
  const hasty = service.pools({ ...options, ttl: '1ms' });
  await Promise.all(loners.slice(50).map((ticket) => hasty.get(address(ticket))));
  await Promise.all(others.map((worker) => worker.run('work', { options })));
  const storedBy = async (workers: typeof others): Promise<Match<undefined>[]> =>
    (await Promise.all(workers.map((worker) => worker.run('storedMatches')))).flat();
  await eventually(async () => expect(await storedBy(others)).toEqual(expect.arrayContaining(held)));

  const cancels: (Ticket<undefined> | undefined)[] = [];
  for (let round = 0; round < 36; round++) {
    if (round === 12) frozen.signal('SIGCONT');
    const doomed = tickets.slice(-250).filter(() => random() < 0.3);
    const cancelling = Promise.all(doomed.map((ticket) => pools.cancel(address(ticket))));
    await add(anyRatings(250), `pool ${round % 4}`);
    cancels.push(...(await cancelling));
    const fresh = tickets.slice(-250).filter(() => random() < 0.05);
    cancels.push(...(await Promise.all(fresh.map((ticket) => pools.cancel(address(ticket))))));
  }

  await eventually(async () => {
    const ends = await Promise.all(tickets.map(async (ticket) => (await pools.get(address(ticket)))!));
    const count = (status: string) => ends.filter((ticket) => ticket.status === status).length;
    expect(count('matched')).toBeGreaterThan(6000);
    expect(await keys('match:*|matches')).toEqual([]);
    expect(count('expired')).toBe(50);
    expect(count('matched') + count('cancelled') + count('waiting')).toBe(9950);

    // A match may be offered twice, but always with the same members.
    const offers = new Set((await storedBy([frozen, ...others])).map((match) => JSON.stringify(match)));
    const matches: Match<undefined>[] = [...offers].map((json) => JSON.parse(json));
    expect(new Set(matches.map(({ members }) => members.length))).toEqual(new Set([3]));
    const seats = matches.flatMap((match) => match.members.map(({ id }) => `${id} ${match.id}`));
    const matched = ends.filter(({ matchId }) => matchId).map(({ id, matchId }) => `${id} ${matchId}`);
    expect(seats.sort()).toEqual(matched.sort());

    const endOf = new Map(ends.map((ticket) => [ticket.id, ticket]));
    expect(cancels).toEqual(cancels.map((ticket) => endOf.get(ticket!.id)));
    expect(new Set(cancels.map((ticket) => ticket!.status))).toEqual(new Set(['cancelled', 'matched']));
    expect(loners.slice(0, 50).map(({ id }) => endOf.get(id)!.status)).toEqual(Array(50).fill('waiting'));
  });
});

it('leaves nothing behind when a process dies in mid-join, after a worker dropped the pool', async () => {
  const { pools, redis, keys } = await start({ ttl: '300ms', keepEnded: '300ms' });
  const run = redis.state.run.bind(redis.state);
  let left: string[] = [];
  vi.spyOn(redis.state, 'run').mockImplementationOnce(async (script, input) => {
    await drain(pools);
    await run(script, input);
    left = await keys('match*');
    throw new Error('died');
  });

  await expect(joinAll(pools, [1])).rejects.toThrow('died');
  expect(left.map((key) => key.split('|')[1]!).sort()).toEqual(['by-rating', 'by-wait', 'entries', 'owners']);
  await eventually(async () => expect(await keys('match*')).toEqual([]));
});
