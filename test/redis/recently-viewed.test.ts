import { RecentlyViewedService, type RedisService, type ViewHistoriesOptions } from '@hotshelf/redis';
import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { barrier } from '../support/barrier.js';
import { takeRedisClock } from './clock.js';
import { inspect, startReplica } from './support.js';

async function start(options: Partial<ViewHistoriesOptions> = {}) {
  const { app, redis } = await startReplica();
  const service = app.get(RecentlyViewedService);
  return { service, redis, histories: service.histories({ name: 'h', ...options }) };
}

/** Calls `interfere` before the `step`th script from now. */
function beforeScript(redis: RedisService, step: number, interfere: () => Promise<void>) {
  const run = redis.state.run.bind(redis.state);
  let calls = 0;
  vi.spyOn(redis.state, 'run').mockImplementation(async (...args) => {
    if (++calls === step) await interfere();
    return run(...args);
  });
}

it('views, merges and clears match a plain model', async () => {
  const { service, redis } = await start();
  const viewers = ['ann', '{ann}', ''];
  const step = fc.record({
    action: fc.constantFrom('view', 'view', 'view', 'view', 'view', 'view', 'merge', 'merge', 'clear'),
    viewer: fc.constantFrom(...viewers),
    from: fc.constantFrom(...viewers),
    item: fc.constantFrom('a', 'b', 'c', 'd', 'e', '"é/\\', '😀\0'),
  });
  const clock = takeRedisClock(redis);
  let run = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 50 }), async (steps) => {
      const histories = service.histories({ name: `run ${run++}`, maxItems: 4 });
      let log: { viewer: string; item: string }[] = [];
      for (const { action, viewer, from, item } of steps) {
        clock.now += 1;
        if (action === 'view') {
          await histories.record(viewer, item);
          log.unshift({ viewer, item });
        } else if (action === 'merge') {
          await histories.merge({ from, into: viewer });
          log = log.map((view) => (view.viewer === from ? { ...view, viewer } : view));
        } else {
          await histories.clear(viewer);
          log = log.filter((view) => view.viewer !== viewer);
        }
        expect(await Promise.all(viewers.map((each) => histories.list(each)))).toEqual(
          viewers.map((each) =>
            [...new Set(log.filter((view) => view.viewer === each).map((view) => view.item))].slice(0, 4),
          ),
        );
      }
    }),
    { seed: 6, numRuns: 30 },
  );
});

it('views of one instant keep their order, and the newest 20 stay', async () => {
  const { histories } = await start();
  const items = Array.from({ length: 30 }, (_, index) => `item ${(index * 7) % 30}`);
  await Promise.all(items.map((item) => histories.record('ann', item)));
  expect(await histories.list('ann')).toEqual(items.toReversed().slice(0, 20));
});

it('a view goes first even when the clock has gone back', async () => {
  const { histories, redis } = await start();
  const clock = takeRedisClock(redis);
  await histories.record('ann', 'earlier');
  clock.now -= 60_000;
  await histories.record('ann', 'later');
  expect(await histories.list('ann')).toEqual(['later', 'earlier']);
});

it('a view or a merge starts the idle time again, and a read does not', async () => {
  const { histories, redis } = await start({ idle: '2h' });
  const client = inspect();
  const key = `${redis.namespace}:viewed:h|ann`;
  const hoursLeftAfter = async (action: () => Promise<unknown>) => {
    await client.expire(key, 3600);
    await action();
    return Math.round((await client.ttl(key)) / 3600);
  };
  await histories.record('guest', 'a');
  expect(await hoursLeftAfter(() => histories.merge({ from: 'guest', into: 'ann' }))).toBe(2);
  expect(await hoursLeftAfter(() => histories.record('ann', 'b'))).toBe(2);
  expect(await hoursLeftAfter(() => histories.list('ann'))).toBe(1);
});

it('a view made during a merge is not lost', async () => {
  const { histories, redis } = await start();
  await histories.record('guest', 'a');
  await histories.record('guest', 'b');
  const pause = barrier();
  beforeScript(redis, 2, pause.wait);
  const merging = histories.merge({ from: 'guest', into: 'ann' });
  await pause.reached;
  await histories.record('guest', 'a');
  pause.open();
  await merging;
  expect(await histories.list('guest')).toEqual(['a']);
  await histories.merge({ from: 'guest', into: 'ann' });
  expect(await histories.list('ann')).toEqual(['a', 'b']);
});

it.each([2, 3])('a merge that fails at step %i can be repeated, and loses nothing', async (step) => {
  const { histories, redis } = await start();
  await histories.record('guest', 'a');
  await histories.record('ann', 'b');
  await histories.record('guest', 'c');
  beforeScript(redis, step, () => Promise.reject(new Error('cut off')));
  await expect(histories.merge({ from: 'guest', into: 'ann' })).rejects.toThrow('cut off');
  await histories.merge({ from: 'guest', into: 'ann' });
  expect([await histories.list('ann'), await histories.list('guest')]).toEqual([['c', 'b', 'a'], []]);
});

it('no script of a merge names two keys, so the histories may be in any Cluster slots', async () => {
  const { histories, redis } = await start();
  await histories.record('guest', 'a');
  const run = vi.spyOn(redis.state, 'run');
  await histories.merge({ from: 'guest', into: 'ann' });
  expect(run.mock.calls.map(([script, input]) => script.encode([input])[0])).toEqual([1, 1, 1]);
});

it('bad arguments are refused by name', async () => {
  const { service, histories } = await start();
  expect(() => service.histories({ name: 'h', maxItems: 0 })).toThrow(/maxItems/);
  await expect(histories.record('ann', 'x'.repeat(256))).rejects.toThrow(/item .* 255/);
});
