import { defineListQueue, ListQueueService, type ListQueueOptions } from '@hotshelf/redis';
import calculateSlot from 'cluster-key-slot';
import fc from 'fast-check';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { barrier } from '../support/barrier.js';
import { startProxy } from '../support/proxy.js';
import { startRedis } from '../support/redis.js';
import { startProcess } from './processes/start-process.js';
import { deployment, eventually, inspect, startReplica } from './support.js';

const rules = { backoff: '1ms', deadAfter: '500ms' } satisfies ListQueueOptions;
const orders = defineListQueue<unknown>('orders', rules);

async function start(options = deployment()) {
  const replica = await startReplica(options);
  const lists = replica.app.get(ListQueueService);
  const seen: [payload: unknown, attempt: number][] = [];
  return {
    ...replica,
    lists,
    seen,
    record: (payload: unknown, { attempt }: { attempt: number }) => void seen.push([payload, attempt]),
    push: (payloads: unknown[], queue = orders) =>
      Promise.all(payloads.map((item) => lists.push(queue, item))),
    settles: (counts = {}, queue = orders) =>
      eventually(async () =>
        expect(await lists.counts(queue)).toEqual({ waiting: 0, active: 0, dead: 0, ...counts }),
      ),
  };
}

test('jobs arrive once, in order and unchanged, equal ones included', async () => {
  const { lists, push, record, seen, settles } = await start();
  const payloads = ['same', 'same', '! 1 \0\n\ud800 蓝', null, { total: 2 ** 53 - 1 }, ...Array(500).keys()];
  await push(payloads);
  lists.consume(orders, {}, record);
  await settles();
  expect(seen).toEqual(payloads.map((payload) => [payload, 1]));
});

test('a worker takes no more than its concurrency, and keeps slow jobs for as long as it lives', async () => {
  const options = deployment();
  const [slow, other] = [await start(options), await start(options)];
  const gate = barrier();
  await slow.push([1, 2, 3]);
  slow.lists.consume(orders, { concurrency: 2 }, gate.wait);
  await slow.settles({ waiting: 1, active: 2 });
  other.lists.consume(orders, {}, other.record);
  await sleep(2 * orders.deadAfterMs);
  gate.open();
  await slow.settles();
  expect(other.seen).toEqual([[3, 1]]);
});

test("a killed worker's jobs go to another, and nothing stays behind", async () => {
  const options = deployment();
  const { lists, push, record, seen, settles } = await start(options);
  const victim = await startProcess('list-queue-jobs.mjs', options);
  await push(['a', 'b']);
  await victim.run('hold', { rules, count: 2 });
  lists.consume(orders, {}, record);
  victim.signal('SIGKILL');
  await settles();
  expect(seen).toEqual([
    ['a', 2],
    ['b', 2],
  ]);
  expect(await inspect().keys(`${options.namespace}:list:*hand*`)).toEqual([]);
});

test('a job that kills its workers ends in the dead list, without the jobs that died beside it', async () => {
  const options = deployment();
  const { lists, push, settles } = await start(options);
  const workers = await Promise.all([1, 2, 3].map(() => startProcess('list-queue-jobs.mjs', options)));
  const [, id] = await push(['before', 'poison', 'after']);
  for (const worker of workers) void worker.run('dieOfPoison', { rules: { ...rules, maxAttempts: 2 } });
  await settles({ dead: 1 });
  expect(await lists.deadJobs(orders)).toEqual([
    { id, payload: 'poison', attempts: 2, error: 'Its worker died or stopped answering.' },
  ]);
});

test('jobs whose delivery was lost on the way to a living worker are handled once', async () => {
  const proxy = await startProxy(await startRedis());
  const { lists, push, record, seen, redis } = await start(deployment({ url: proxy.url }));
  await push(['a', 'b']);
  const cut = proxy.cutBeforeReply(/\|hand\|/);
  lists.consume(orders, {}, record);
  await cut;
  await eventually(() =>
    expect(seen).toEqual([
      ['a', 1],
      ['b', 1],
    ]),
  );
  expect(redis.isUp).toBe(true);
});

test('a failure whose confirmation was lost is retried once', async () => {
  const proxy = await startProxy(await startRedis());
  const { lists, push, record, seen, settles } = await start(deployment({ url: proxy.url }));
  await push(['a']);
  const cut = proxy.cutBeforeReply(/card declined/);
  lists.consume(orders, {}, (payload, job) => {
    record(payload, job);
    if (job.attempt === 1) throw new Error('card declined');
  });
  await cut;
  await settles();
  expect(seen).toEqual([
    ['a', 1],
    ['a', 2],
  ]);
});

test('an outage refuses pushes, and costs living workers none of their jobs', async () => {
  const server = await startRedis();
  const options = deployment({ url: server.url });
  const queue = defineListQueue('orders', { deadAfter: '1s' });
  const { lists, push, record, seen, settles } = await start(options);
  const gate = barrier();
  await push(['a', 'b'], queue);
  for (let worker = 0; worker < 2; worker++) {
    lists.consume(queue, { concurrency: 1 }, (payload, job) => (record(payload, job), gate.wait()));
  }
  await eventually(() => expect(seen).toHaveLength(2));
  await server.stop();
  await expect(push(['refused'], queue)).rejects.toMatchObject({ code: 'REDIS_UNAVAILABLE' });
  await sleep(queue.deadAfterMs);
  await server.start();
  await eventually(() => push(['c'], queue));
  await sleep(queue.deadAfterMs / 2);
  gate.open();
  await settles({}, queue);
  expect(seen).toEqual([
    ['a', 1],
    ['b', 1],
    ['c', 1],
  ]);
});

test('an idle worker blocks in Redis, and goes on after a flush', async () => {
  const server = await startRedis();
  const { lists, push, record, seen, settles } = await start(deployment({ url: server.url }));
  const client = inspect(server.url);
  lists.consume(orders, {}, record);
  await eventually(async () => expect(await client.client('LIST')).toMatch(/flags=b.*cmd=blmove/));
  await client.flushall();
  await push(['a']);
  await settles();
  expect(seen).toEqual([['a', 1]]);
});

test('a worker empties a queue that has filled Redis', async () => {
  const server = await startRedis();
  const { lists, push, record, seen, settles } = await start(deployment({ url: server.url }));
  await push(['a']);
  await inspect(server.url).config('SET', 'maxmemory', 1);
  await expect(push(['refused'])).rejects.toMatchObject({ code: 'REDIS_UNAVAILABLE' });
  lists.consume(orders, {}, record);
  await settles();
  expect(seen).toEqual([['a', 1]]);
});

test('shutdown finishes and acknowledges the job in hand, and starts no other', async () => {
  const options = deployment();
  const [leaving, staying] = [await start(options), await start({ ...options, workers: false })];
  const gate = barrier();
  await leaving.push(['a', 'b']);
  staying.lists.consume(orders, {}, staying.record);
  leaving.lists.consume(orders, { concurrency: 1 }, gate.wait);
  await gate.reached;
  const closed = leaving.app.close();
  await staying.settles({ waiting: 1, active: 1 });
  gate.open();
  await closed;
  expect(await staying.lists.counts(orders)).toEqual({ waiting: 1, active: 0, dead: 0 });
  expect(staying.seen).toEqual([]);
});

test('a job that outlasts the shutdown deadline goes to another worker', async () => {
  const options = deployment({ shutdownGrace: '10ms' });
  const [leaving, staying] = [await start(options), await start(options)];
  const gate = barrier();
  await leaving.push(['a']);
  leaving.lists.consume(orders, {}, gate.wait);
  await gate.reached;
  await leaving.app.close();
  staying.lists.consume(orders, {}, staying.record);
  await staying.settles();
  expect(staying.seen).toEqual([['a', 2]]);
});

test("a queue's keys share a Cluster slot, whatever its name", async () => {
  const options = deployment();
  const { lists, push, settles } = await start(options);
  const queue = defineListQueue('}{a b}', { maxAttempts: 1 });
  await push(['fails', 'hangs', 'waits'], queue);
  const gate = barrier();
  lists.consume(queue, { concurrency: 1 }, (job) => (job === 'fails' ? Promise.reject(job) : gate.wait()));
  await settles({ waiting: 1, active: 1, dead: 1 }, queue);
  const keys = await inspect().keys(`${options.namespace}:list:*`);
  gate.open();
  expect(keys).toHaveLength(4);
  expect(new Set(keys.map((key) => calculateSlot(key))).size).toBe(1);
});

test('bad options and payloads are refused by name', async () => {
  const { lists, push, record, settles } = await start();
  expect(() => defineListQueue('')).toThrow(/name/);
  expect(() => defineListQueue('a', { maxAttempts: 0 })).toThrow(/maxAttempts/);
  expect(() => defineListQueue('a', { deadAfter: '1ms' })).toThrow(/deadAfter/);
  expect(() => lists.consume(orders, { concurrency: 5001 }, record)).toThrow(/concurrency/);
  await expect(push([undefined])).rejects.toThrow(/JSON value/);
  await expect(push([{ total: 1n }])).rejects.toThrow(/BigInt/);
  await expect(push(['x'.repeat(2 ** 20)])).rejects.toThrow(/1 MiB/);
  await settles();
});

test('any mix of failures gives each job exactly its attempts, and a bounded dead list', async () => {
  const { lists, push, settles } = await start();
  const upTo = (max: number) => fc.integer({ min: 1, max });
  const scenario = fc.record({
    failures: fc.array(fc.nat(4), { maxLength: 40, size: 'max' }),
    concurrencies: fc.array(upTo(8), { minLength: 1, maxLength: 3 }),
    maxAttempts: upTo(4),
    maxDeadJobs: upTo(15),
  });
  let run = 0;
  await fc.assert(
    fc.asyncProperty(scenario, async ({ failures, concurrencies, maxAttempts, maxDeadJobs }) => {
      const queue = defineListQueue<number>(`run-${run++}`, { backoff: '1ms', maxAttempts, maxDeadJobs });
      const attempts = failures.map((): number[] => []);
      for (const concurrency of concurrencies) {
        lists.consume(queue, { concurrency }, (job, { attempt }) => {
          if (attempts[job]!.push(attempt) <= failures[job]!) throw new Error(`job ${job}`);
        });
      }
      const ids = await push([...failures.keys()], queue);
      const doomed = [...failures.keys()].filter((job) => failures[job]! >= maxAttempts);
      await settles({ dead: Math.min(doomed.length, maxDeadJobs) }, queue);
      expect(attempts).toEqual(
        failures.map((count) => [1, 2, 3, 4].slice(0, Math.min(count + 1, maxAttempts))),
      );
      expect(
        doomed.map((job) => ({
          id: ids[job],
          payload: job,
          attempts: maxAttempts,
          error: `Error: job ${job}`,
        })),
      ).toEqual(expect.arrayContaining(await lists.deadJobs(queue)));
    }),
    { seed: 5, numRuns: 30 },
  );
});
