import { TrendingService, type TrendingOptions } from '@hotshelf/redis';
import calculateSlot from 'cluster-key-slot';
import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { takeRedisClock } from './clock.js';
import { deployment, inspect, startReplica } from './support.js';

const HOUR_MS = 3_600_000;
const range = (count: number) => Array.from({ length: count }, (_, index) => index);

async function start(options: Partial<TrendingOptions> = {}, replica = deployment()) {
  const { app, redis } = await startReplica(replica);
  const trending = app.get(TrendingService);
  const client = inspect();
  const keys = (pattern = '*') => client.keys(`${redis.namespace}:trending:${pattern}`);
  return { trending, redis, client, keys, board: trending.board({ name: 'b', halfLife: '1h', ...options }) };
}

it('every ranking matches a plain model that decays each score step by step', async () => {
  const { trending, redis } = await start();
  const clock = takeRedisClock(redis);
  const [items, groups] = [
    ['a', 'b', '"{é}/\\', '😀\0'],
    ['all', '', '{x}'],
  ];
  const step = fc.record({
    afterMs: fc.oneof(fc.constant(0), fc.integer({ min: 1001, max: 2 * HOUR_MS })),
    item: fc.constantFrom(...items),
    groups: fc.array(fc.constantFrom(...groups), { maxLength: 3 }),
    sources: fc.subarray(['ann', 'bob', 'home']),
    weight: fc.constantFrom(1, 1, 3, 1000),
    group: fc.constantFrom(undefined, ...groups),
  });
  let run = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 40 }), async (steps) => {
      const board = trending.board({ name: `run ${run++}`, halfLife: '1h' });
      const model = new Map([undefined, ...groups].map((group) => [group, new Map<string, number>()]));
      const countedAt = new Map<string, number>();
      for (const { afterMs, item, group, ...event } of steps) {
        clock.now += afterMs;
        for (const scores of model.values()) {
          for (const [each, score] of scores) {
            scores.set(each, score * 0.5 ** (afterMs / HOUR_MS));
            if (scores.get(each)! < 0.5) scores.delete(each);
          }
        }
        const counts = event.sources.every(
          (source) => clock.now - (countedAt.get(source + item) ?? 0) >= HOUR_MS,
        );
        expect(await board.record(item, event)).toBe(counts);
        if (counts) {
          for (const source of event.sources) countedAt.set(source + item, clock.now);
          for (const each of new Set([undefined, ...event.groups])) {
            model.get(each)!.set(item, (model.get(each)!.get(item) ?? 0) + event.weight);
          }
        }

        const expected = model.get(group)!;
        const top = await board.top({ group, limit: 10 });
        expect(top.map(({ score }) => score)).toEqual(
          [...expected.values()].sort((a, b) => b - a).map((score) => expect.closeTo(score, 4)),
        );
        for (const entry of top) expect(entry.score).toBeCloseTo(expected.get(entry.item)!, 4);
        expect(await board.top({ group, offset: 1, limit: 2 })).toEqual(top.slice(1, 3));
        expect(await board.scores(items)).toEqual(
          items.map((each) => expect.closeTo(model.get(undefined)!.get(each) ?? 0, 4)),
        );
      }
    }),
    { seed: 6, numRuns: 30 },
  );
});

it('by default a score keeps 0.9 of itself every ten minutes', async () => {
  const { board, redis } = await start({ halfLife: undefined });
  const clock = takeRedisClock(redis);
  await board.record('a', { weight: 100 });
  clock.now += 20 * 60_000;
  expect(await board.scores(['a'])).toEqual([expect.closeTo(81, 4)]);
});

it('what fades below 0.5 is gone from the list at once, and from memory when a newcomer arrives', async () => {
  const { board, redis, client, keys } = await start();
  const clock = takeRedisClock(redis);
  await board.record('old');
  clock.now += HOUR_MS;
  expect(await board.top({ limit: 5 })).toEqual([{ item: 'old', score: 0.5 }]);
  clock.now += 1;
  expect(await board.top({ limit: 5 })).toEqual([]);
  await board.record('new');
  expect(await client.zrange((await keys())[0]!, 0, '-1')).toEqual(['new']);
});

it('a full ranking keeps its size and its better half, and a newcomer still climbs through a stream of others', async () => {
  const { board, redis, client, keys } = await start({ maxItems: 40 });
  takeRedisClock(redis);
  const chances = fc.sample(fc.noBias(fc.nat(999)), { seed: 6, numRuns: 1000 });
  const random = vi.spyOn(Math, 'random').mockImplementation(() => chances.pop()! / 1000);
  onTestFinished(() => random.mockRestore());
  for (const index of range(40)) await board.record(`settled ${index}`, { weight: 2 + index });
  for (const index of range(150)) {
    await board.record('rising');
    await board.record(`passing ${index}`);
  }
  expect(await client.zcard((await keys())[0]!)).toBe(40);
  expect((await board.top({ limit: 20 })).map(({ item }) => item)).toEqual([
    'rising',
    ...range(19).map((index) => `settled ${39 - index}`),
  ]);
});

it('replicas share one count, and a source that races itself counts once', async () => {
  const shared = deployment();
  const replicas = [await start({}, shared), await start({}, shared)];
  const counted = await Promise.all(
    range(200).map((index) => replicas[index % 2]!.board.record('a', { sources: [`source ${index >> 2}`] })),
  );
  expect(counted.filter(Boolean)).toHaveLength(50);
  for (const { board } of replicas) expect(await board.scores(['a'])).toEqual([expect.closeTo(50, 0)]);
});

it('keys share a Cluster slot, and each expires when the last thing in it has faded', async () => {
  const { board, client, keys } = await start();
  await board.record('a', { weight: 8 });
  await board.record('b', { groups: ['{g}'], sources: ['ann'] });
  const all = (await keys()).sort();
  expect(new Set(all.map((key) => calculateSlot(key))).size).toBe(1);
  const hours = await Promise.all(all.map(async (key) => (await client.pttl(key)) / HOUR_MS));
  expect(hours).toEqual([4, 1, 1].map((expected) => expect.closeTo(expected, 1)));
});

it('an event with hundreds of groups counts once in each, and hundreds of scores come in order', async () => {
  const { board, keys } = await start();
  const event = { groups: range(250).map(String), sources: ['ann'] };
  expect([await board.record('449', event), await board.record('449', event)]).toEqual([true, false]);
  expect(await keys('*|group|*')).toHaveLength(250);
  expect(await board.top({ group: '249', limit: 5 })).toEqual([{ item: '449', score: expect.closeTo(1, 1) }]);
  expect((await board.scores(range(450).map(String))).findIndex(Boolean)).toBe(449);
});

it('bad arguments are refused by name', async () => {
  const { trending, board } = await start();
  expect(() => trending.board({ name: 'b', halfLife: '10ms' })).toThrow(/halfLife/);
  expect(() => trending.board({ name: 'b', maxItems: 1e6 })).toThrow(/maxItems .* from 2 to 20000/);
  await expect(board.record('a', { weight: NaN })).rejects.toThrow(/weight/);
  await expect(board.record('a', { sources: range(11).map(String) })).rejects.toThrow(/sources/);
  await expect(board.record('\ud800')).rejects.toThrow(/item/);
  await expect(board.top({ limit: 0 })).rejects.toThrow(/limit/);
  await expect(board.top({ limit: 1, offset: -1 })).rejects.toThrow(/offset/);
});

it('the memory of who has counted is bounded, and forgets the oldest first', async () => {
  const { board, client, keys } = await start();
  await board.record('a', { sources: ['ann'] });
  const [ballot] = await keys('*|votes|*');
  await client.unlink(ballot!);
  await client.zadd(ballot!, ...range(4096).flatMap((index) => [index, `earlier ${index}`]));
  await board.record('a', { sources: ['ann'] });
  expect([await client.zcard(ballot!), await client.zscore(ballot!, 'earlier 0')]).toEqual([4096, null]);
  expect(await board.record('a', { sources: ['ann'] })).toBe(false);
});
