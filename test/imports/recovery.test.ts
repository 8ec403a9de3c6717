import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { startRedis } from '../support/redis.js';
import { startService, type Service } from '../support/service.js';
import { barrierAt, csv, ended, imported, numbered, reportOf, rowCount, upload } from '../support/imports.js';

const redis = await startRedis();
const api = await startService({ WORKERS: 'off', REDIS_URL: redis.url });
const countOf = (prefix: string) => rowCount(api, `products WHERE title LIKE '${prefix} %'`);
const LOCKS = `pg_locks WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;
let sharedWorker: Service | undefined;

/** Starting a process is the slow part, so one worker serves every test until a test ends it. */
const ensureWorker = async () => (sharedWorker ??= await api.replica({ WORKERS: 'on' }));

function endWorker(signal: NodeJS.Signals) {
  const exited = sharedWorker?.kill(signal);
  sharedWorker = undefined;
  return exited;
}

/** A second worker, for this test only. */
async function addRival() {
  const [rival] = await Promise.all([api.replica({ WORKERS: 'on' }), ensureWorker()]);
  onTestFinished(async () => {
    await rival.kill();
  });
}

/** Starts an import of 700 products and one bad row, and holds it after its first batch. */
async function halfway(prefix: string, moreRows = '') {
  await ensureWorker();
  await imported(api, csv('sku,title,price', `${prefix}-600,${prefix} 600,9`));
  const barrier = await barrierAt(api, `${prefix} 600`);
  const id = await upload(api, numbered(prefix, 700).replace('\n', '\nBAD,Bad,ask\n') + moreRows);
  await barrier.reached();
  expect(await reportOf(api, id)).toMatchObject({ status: 'running', created: 499 });
  return { id, barrier };
}

async function expectWhole(id: string, prefix: string) {
  expect(await ended(api, id)).toMatchObject({
    status: 'succeeded',
    products: 700,
    created: 699,
    updated: 1,
    rejectedTotal: 1,
    rejected: [{ line: 2 }],
  });
  expect(await countOf(prefix)).toBe(700);
}

test('an import waits while WORKERS is off, and survives a wiped Redis', async () => {
  await endWorker('SIGKILL');
  const id = await upload(api, numbered('Wiped', 3));
  const client = new Redis(redis.url);
  await expect.poll(() => client.keys('*:imports:wait')).toHaveLength(1);
  await client.flushall();
  client.disconnect();
  expect(await reportOf(api, id)).toMatchObject({ status: 'queued', progress: 0 });

  await ensureWorker();
  expect(await ended(api, id)).toMatchObject({ status: 'succeeded', created: 3 });
});

test('an import accepted while Redis is down runs when it is back', async () => {
  await ensureWorker();
  await redis.stop();
  const id = await upload(api, numbered('Down', 3));
  await redis.start();
  expect(await ended(api, id)).toMatchObject({ status: 'succeeded', created: 3 });
});

test('an import whose worker is killed is resumed, with every row counted once', async () => {
  const { id, barrier } = await halfway('Killed');
  await endWorker('SIGKILL');
  await barrier.lift();
  await ensureWorker();
  await expectWhole(id, 'Killed');
});

test('on SIGTERM the import in hand finishes, and no other starts', async () => {
  const { id, barrier } = await halfway('Stopped');
  const next = await upload(api, numbered('Next', 1));
  const worker = await ensureWorker();
  const exited = endWorker('SIGTERM');
  await expect.poll(() => worker.logs()).toContain('Stopping');
  await barrier.lift();
  expect(await exited).toBe(0);
  await expectWhole(id, 'Stopped');
  expect(await reportOf(api, next)).toMatchObject({ status: 'queued' });
});

test('replicas take imports in turn, so the same file twice makes no duplicates', async () => {
  await addRival();
  const { id, barrier } = await halfway('Twice');
  const client = new Redis(redis.url);
  const [completed] = await client.keys('*:imports:completed');
  const jobsBefore = await client.zcard(completed!);
  const second = await upload(api, numbered('Twice', 700));
  // The other replica takes the job and finds the lock held.
  await expect.poll(() => client.zcard(completed!)).toBeGreaterThan(jobsBefore);
  client.disconnect();
  expect(await reportOf(api, second)).toMatchObject({ status: 'queued' });

  await barrier.lift();
  await expectWhole(id, 'Twice');
  expect(await ended(api, second)).toMatchObject({ products: 700, created: 0, updated: 0 });
});

test('a worker that loses its lock cannot import alongside its successor', async () => {
  await addRival();
  const { id, barrier } = await halfway('Fenced', ',Bad,ask\n'.repeat(1000));
  await api.sql(`SELECT pg_terminate_backend(pid, 5000) FROM ${LOCKS}`);
  // With the successor holding the lock, both workers go for the batches that remain.
  await expect.poll(() => rowCount(api, LOCKS)).toBe(1);
  await barrier.lift();
  await ended(api, id);
  await expect.poll(() => rowCount(api, LOCKS)).toBe(0);
  expect(await reportOf(api, id)).toMatchObject({ status: 'succeeded', products: 700, rejectedTotal: 1001 });
});

test('an import that always breaks off fails, and lets the next one run', async () => {
  await ensureWorker();
  await api.sql(`ALTER TABLE products ADD CONSTRAINT poison CHECK (title <> 'Poison 1')`);
  const poisoned = await upload(api, numbered('Poison', 1));
  const next = await upload(api, numbered('After', 1));
  // Each upload wakes a worker, which saves waiting for the sweep.
  await expect
    .poll(() => upload(api, '').then(() => reportOf(api, poisoned)), { interval: 200 })
    .toMatchObject({ status: 'failed' });
  expect(await ended(api, poisoned)).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('log'),
  });
  expect(await ended(api, next)).toMatchObject({ status: 'succeeded', created: 1 });
});
