import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { startProxy } from '../support/proxy.js';
import { startRedis } from '../support/redis.js';
import { seededRandom } from '../support/seeded-random.mjs';
import { startProcess } from './processes/start-process.js';
import { deployment, eventually, inspect, scratchFolder } from './support.js';

async function twoProcesses() {
  const shop = deployment({ timeout: '5s' });
  return Promise.all([startProcess('cache-jobs.mjs', shop), startProcess('cache-jobs.mjs', shop)]);
}

it('1,000 simultaneous reads of a cold key over two processes run the loader once', async () => {
  const folder = scratchFolder();
  const processes = await twoProcesses();
  const values = await Promise.all(
    processes.map(({ run }) => run('readColdKey', { folder, readers: 500, loadMs: 200 })),
  );
  expect(values.flat()).toHaveLength(1000);
  expect(new Set(values.flat()).size).toBe(1);
  expect(readFileSync(`${folder}/loads`)).toHaveLength(1);
});

it('another process takes over the load of one that died', async () => {
  const folder = scratchFolder();
  const [doomed, survivor] = await twoProcesses();
  void doomed.run('readColdKey', { folder, readers: 1, loadMs: 600_000 });
  await eventually(() => expect(existsSync(`${folder}/loads`)).toBe(true));
  const values = survivor.run('readColdKey', { folder, readers: 10, loadMs: 0 });
  doomed.signal('SIGKILL');
  expect(await values).toHaveLength(10);
  expect(readFileSync(`${folder}/loads`)).toHaveLength(2);
});

it('no read is stale while processes freeze, subscriptions die and traffic is dropped', async () => {
  const folder = scratchFolder();
  const server = await startRedis();
  const client = inspect(server.url);
  const keys = ['key0', 'key1', 'key2', 'key3'];
  const replicas = await Promise.all(
    [keys.slice(0, 2), keys.slice(2), []].map(async (writesTo) => {
      const proxy = await startProxy(server);
      // The promise does not cover a writer cut off from Redis, so a busy machine must not look like that.
      const timeout = writesTo.length > 0 ? '20s' : '500ms';
      return { proxy, writesTo, ...(await startProcess('cache-jobs.mjs', { url: proxy.url, timeout })) };
    }),
  );
  const results = replicas.map(({ run, writesTo }, index) =>
    run('readAndWrite', { folder, seed: index + 1, keys, writesTo }),
  );

  type Replica = (typeof replicas)[number];
  const faults = [
    async ({ signal }: Replica) => (signal('SIGSTOP'), () => signal('SIGCONT')),
    async () => (await client.client('KILL', 'TYPE', 'PUBSUB'), () => {}),
    async ({ proxy }: Replica) => proxy.drop(/subscribe/i).release,
    async ({ proxy }: Replica) => proxy.hold(/subscribe/i).release,
    async () => {
      const { proxy } = replicas[2]!;
      const fault = proxy.drop();
      return () => (fault.release(), proxy.disconnect());
    },
  ];
  const random = seededRandom(Number(process.env.SEED ?? 1));
  for (const fault of [...faults, ...faults]) {
    await sleep(400 + random() * 400);
    const heal = await fault(replicas[Math.floor(random() * replicas.length)]!);
    await sleep(random() * 1400);
    heal();
  }
  await Promise.all(replicas.map(({ run }) => run('stop')));

  const totals = await Promise.all(results);
  expect(totals.flatMap(({ stale }) => stale).slice(0, 5)).toEqual([]);
  // The run proves something only if writes went through and most reads were hits.
  const sum = (field: string) => totals.reduce((total, counts) => total + counts[field], 0);
  expect(sum('writes')).toBeGreaterThan(40);
  expect(sum('reads')).toBeGreaterThan(5 * sum('loads'));
});
