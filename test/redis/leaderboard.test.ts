import { LeaderboardService, type Period, PERIODS, periodStart } from '@hotshelf/redis';
import calculateSlot from 'cluster-key-slot';
import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { deployment, inspect, startReplica } from './support.js';

async function start() {
  const options = deployment({ timeout: '5s' });
  const { app } = await startReplica(options);
  const client = inspect();
  return {
    boards: app.get(LeaderboardService),
    client,
    keys: () => client.keys(`${options.namespace}:board:*`),
  };
}

function setClock(time: string) {
  vi.setSystemTime(time);
  onTestFinished(() => void vi.useRealTimers());
}

/** The plain way: count those with more. */
function ranked(points: Map<string, number>) {
  return [...points]
    .map(([member, mine]) => ({
      member,
      points: mine,
      rank: 1 + [...points.values()].filter((other) => other > mine).length,
    }))
    .sort((a, b) => b.points - a.points || (a.member < b.member ? 1 : -1));
}

it('gives equal points one rank, and skips the ranks that they fill', async () => {
  const { boards } = await start();
  const scores = { a: 50, b: 50, c: 50, d: 40 };
  for (const [member, points] of Object.entries(scores)) await boards.add('game', member, points);
  const each = await Promise.all(Object.keys(scores).map((member) => boards.rank('game', member)));
  expect(each.map((standing) => standing?.rank)).toEqual([1, 1, 1, 4]);
  expect((await boards.top('game')).map(({ rank }) => rank)).toEqual([1, 1, 1, 4]);
  expect((await boards.around('game', 'd', { radius: 1 })).map(({ rank }) => rank)).toEqual([1, 4]);
});

const MEMBERS = ['a', 'b', 'c', 'd', '{e}', 'ż', '10', '9'];
const member = fc.constantFrom(...MEMBERS);
const points = fc.integer({ min: -2, max: 3 });
// Today is Tuesday 2 March 2027. The last two are of periods that have expired.
const DAYS = [
  { at: '2027-03-02', month: 'March', week: 'this' },
  { at: '2027-03-01', month: 'March', week: 'this' },
  { at: '2027-02-28T23:59:59.999Z', month: 'February', week: 'last' },
  { at: '2027-02-21', month: 'February', week: undefined },
  { at: '2027-01-31', month: undefined, week: undefined },
].map((day) => ({ ...day, all: 'all', at: new Date(day.at) }));
const day = fc.constantFrom(...DAYS);
const question = fc.record({
  viewer: member,
  friends: fc.array(member),
  size: fc.integer({ min: 1, max: 9 }),
});

type Question = { viewer: string; friends: string[]; size: number };

async function expectAnswers(
  boards: LeaderboardService,
  model: Map<string | undefined, Map<string, number>>,
  { viewer, friends, size }: Question,
) {
  const check = async (period: Period, { at, ...names }: (typeof DAYS)[number]) => {
    const held = (names[period] ? model.get(names[period]) : undefined) ?? new Map<string, number>();
    const all = ranked(held);
    const place = all.findIndex((standing) => standing.member === viewer);
    const radius = size - 1;
    expect(await boards.top('game', { period, at, limit: size })).toEqual(all.slice(0, size));
    expect(await boards.rank('game', viewer, { period, at })).toEqual(all[place] ?? null);
    expect(await boards.around('game', viewer, { period, at, radius })).toEqual(
      place < 0 ? [] : all.slice(Math.max(place - radius, 0), place + radius + 1),
    );
    expect(await boards.friends('game', viewer, friends, { period, at })).toEqual(
      ranked(new Map([viewer, ...friends].map((id) => [id, held.get(id) ?? 0]))),
    );
  };
  await Promise.all(PERIODS.flatMap((period) => DAYS.map((each) => check(period, each))));
  expect(await boards.size('game')).toBe(model.get('all')?.size ?? 0);
}

it('answers as a plain model does after any additions', async () => {
  const { boards } = await start();
  setClock('2027-03-02T12:00Z');
  const additions = fc.array(fc.record({ member, points, day }), { maxLength: 30, size: 'max' });
  await fc.assert(
    fc.asyncProperty(additions, question, async (steps, asked) => {
      await boards.clear('game');
      const model = new Map();
      for (const step of steps) {
        for (const period of PERIODS) {
          const held = model.get(step.day[period]) ?? new Map();
          model.set(step.day[period], held.set(step.member, (held.get(step.member) ?? 0) + step.points));
        }
        expect(await boards.add('game', step.member, step.points, step.day)).toBe(
          model.get('all').get(step.member),
        );
      }
      await expectAnswers(boards, model, asked);
    }),
    { seed: 6, numRuns: 50 },
  );
});

it('keeps the newest total or removal, however they repeat and overtake each other', async () => {
  const { boards } = await start();
  setClock('2027-03-02T12:00Z');
  const total = fc.record({
    member,
    day,
    points: fc.option(points),
    period: fc.constantFrom(...PERIODS),
    version: fc.nat(5),
  });
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(total, { maxLength: 20, size: 'max' })),
      question,
      async (batches, asked) => {
        await boards.clear('game');
        const [model, versions] = [new Map(), new Map()];
        for (const batch of batches)
          await boards.setTotals(
            'game',
            batch.map((each) => ({ ...each, at: each.day.at })),
          );
        for (const each of batches.flat()) {
          const name = each.day[each.period];
          if (each.version <= versions.get(name + each.member)) continue;
          versions.set(name + each.member, each.version);
          if (!model.has(name)) model.set(name, new Map());
          if (each.points === null) model.get(name).delete(each.member);
          else model.get(name).set(each.member, each.points);
        }
        await expectAnswers(boards, model, asked);
      },
    ),
    { seed: 6, numRuns: 50 },
  );
});

it('starts weeks on Monday and months on the first, in UTC, across a new year', () => {
  const start = (period: Period, at: string) => periodStart(period, new Date(at)).toISOString();
  expect(start('week', '2027-01-03T23:59:59.999Z')).toBe('2026-12-28T00:00:00.000Z');
  expect(start('week', '2027-01-04T00:00Z')).toBe('2027-01-04T00:00:00.000Z');
  expect(start('month', '2027-01-01T00:30+01:00')).toBe('2026-12-01T00:00:00.000Z');
});

it('starts each period empty, frees old ones, and stays whole meanwhile', async () => {
  const { boards, client, keys } = await start();
  await boards.clear('game');
  for (const [index, today] of [
    '2027-01-04',
    '2027-02-01',
    '2027-03-08',
    '2027-04-05',
    '2027-05-10',
  ].entries()) {
    setClock(today);
    expect(await boards.top('game', { period: 'week' })).toEqual([]);
    const friends = await boards.friends('game', '2027-01-04', [], { period: 'month' });
    expect(friends).toMatchObject([{ points: 0 }]);
    expect(await boards.size('game')).toBe(index);
    await boards.add('game', today, 1);
    for (const period of ['week', 'month'] as const)
      expect(await boards.top('game', { period })).toEqual([{ member: today, rank: 1, points: 1 }]);
  }
  const sizes = await Promise.all(
    (await keys()).filter((key) => /week|month/.test(key)).map((key) => client.zcard(key)),
  );
  expect(sizes).toEqual([1, 1, 1, 1]);
});

it('keeps the largest whole numbers exact, and adds nothing that would not be', async () => {
  const { boards } = await start();
  const max = Number.MAX_SAFE_INTEGER;
  await boards.add('game', 'a', max - 1);
  await boards.add('game', 'b', max - 1);
  expect(await boards.add('game', 'a', 1)).toBe(max);
  await expect(boards.add('game', 'a', 1)).rejects.toThrow('nothing was added');
  expect(await boards.rank('game', 'b', { period: 'week' })).toEqual({
    member: 'b',
    rank: 2,
    points: max - 1,
  });
  await boards.setTotals('game', [{ member: 'c', points: 1, version: max - 1 }]);
  await boards.setTotals('game', [{ member: 'c', points: -max, version: max }]);
  expect((await boards.top('game')).map((standing) => standing.points)).toEqual([max, max - 1, -max]);
});

it('takes more totals than one call holds, and ranks 5,000 friends', async () => {
  const { boards } = await start();
  const ids = Array.from({ length: 5000 }, (_, index) => `m${index}`);
  await boards.setTotals(
    'game',
    ids.map((id, index) => ({ member: id, points: index + 1, version: 1 })),
  );
  const board = await boards.friends('game', 'viewer', ids);
  expect(board.map((standing) => standing.member)).toEqual([...ids.toReversed(), 'viewer']);
});

it('has no size once any of its keys is lost, even after more writes', async () => {
  const { boards, client, keys } = await start();
  const write = (id: string) =>
    boards.setTotals(
      '{game',
      PERIODS.map((period) => ({ member: id, points: 1, version: 1, period })),
    );
  await write('a');
  const all = await keys();
  expect(all).toHaveLength(7);
  expect(new Set(all.map((key) => calculateSlot(key))).size).toBe(1);
  for (const key of all) {
    await boards.clear('{game');
    await write('a');
    expect(await boards.size('{game')).toBe(1);
    await client.del(key);
    await write('b');
    expect(await boards.size('{game')).toBeUndefined();
  }
});

it('refuses what it cannot keep, and writes none of it', async () => {
  const { boards, keys } = await start();
  const good = { member: 'a', points: 1, version: 1 };
  const calls = {
    points: () => boards.add('game', 'a', 0.5),
    member: () => boards.add('game', '\ud800', 1),
    'a day ahead': () => boards.add('game', 'a', 1, { at: new Date('2999-01-01') }),
    'Invalid Date': () => boards.top('game', { at: new Date(NaN) }),
    version: () => boards.setTotals('game', [good, { ...good, version: -1 }]),
    limit: () => boards.top('game', { limit: 0 }),
    period: () => boards.top('game', { period: 'year' as Period }),
  };
  for (const [cause, call] of Object.entries(calls)) await expect(call()).rejects.toThrow(cause);
  expect(await keys()).toEqual([]);
});
