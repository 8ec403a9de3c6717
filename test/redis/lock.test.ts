import { HOLDS_LOCK_LUA, LockService, script, type RedisModuleOptions } from '@hotshelf/redis';
import calculateSlot from 'cluster-key-slot';
import fc from 'fast-check';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { expect, it, onTestFinished, vi } from 'vitest';
import { barrier } from '../support/barrier.js';
import { createDatabase } from '../support/postgres.js';
import { startProxy } from '../support/proxy.js';
import { startRedis } from '../support/redis.js';
import { startProcess } from './processes/start-process.js';
import { deployment, eventually, inspect, scratchFolder, startReplica } from './support.js';

async function startLocks(options: RedisModuleOptions = deployment()) {
  const { app, redis } = await startReplica({ timeout: '5s', ...options });
  const locks = app.get(LockService);
  const take = async (...args: Parameters<LockService['tryAcquire']>) => (await locks.tryAcquire(...args))!;
  return { app, redis, locks, take };
}

async function startBehindProxy() {
  const server = await startRedis();
  const proxy = await startProxy(server);
  return { proxy, client: inspect(server.url), ...(await startLocks({ url: proxy.url })) };
}

const blockEventLoop = (ms: number) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const lost = { code: 'LOCK_LOST' };

it('lets two processes work only in turn, with tokens that grow', async () => {
  const options = deployment({ timeout: '5s' });
  const file = `${scratchFolder()}/tokens`;
  writeFileSync(file, '');
  const replicas = await Promise.all([1, 2].map(() => startProcess('lock-jobs.mjs', options)));
  await Promise.all(replicas.map((replica) => replica.run('appendTokens', { file, callers: 4, rounds: 25 })));
  const tokens = readFileSync(file, 'utf8').trim().split('\n').map(Number);
  expect(new Set(tokens).size).toBe(200);
  expect(tokens).toEqual(tokens.toSorted((a, b) => a - b));
});

it('replaces a frozen owner, whose token Postgres then rejects and who learns of the loss', async () => {
  const options = deployment({ timeout: '5s' });
  const [{ locks }, frozen] = await Promise.all([
    startLocks(options),
    startProcess('lock-jobs.mjs', options),
  ]);
  const db = new pg.Client(await createDatabase());
  await db.connect();
  onTestFinished(() => db.end());
  await db.query(`CREATE TABLE feeds AS SELECT '' AS body, 0::bigint AS fencing_token`);
  const save = async (body: string, token: number) =>
    (
      await db.query('UPDATE feeds SET body = $1, fencing_token = $2 WHERE fencing_token <= $2', [
        body,
        token,
      ])
    ).rowCount;

  const staleToken = await frozen.run('hold', { name: 'feed', ttl: '500ms' });
  expect(await save('first', staleToken)).toBe(1);
  frozen.signal('SIGSTOP');
  await locks.withLock('feed', {}, async ({ fencingToken }) => {
    expect(await save('second', fencingToken)).toBe(1);
    frozen.signal('SIGCONT');
    expect(await save('stale', staleToken)).toBe(0);
    expect(await frozen.run('outcomeOfHold')).toBe('LOCK_LOST');
  });
  expect((await db.query('SELECT body FROM feeds')).rows).toEqual([{ body: 'second' }]);
});

it("leaves the next owner's lock alone when an expired owner releases, and tells the latter", async () => {
  const { take } = await startLocks();
  const first = await take('job');
  await inspect().pexpire(first.key, 0);
  const second = await take('job');
  expect(await first.release()).toBe(false);
  expect(first.signal.reason).toMatchObject(lost);
  expect(await take('job')).toBeUndefined();
  expect([await second.release(), await second.release(), second.signal.aborted]).toEqual([
    true,
    true,
    false,
  ]);
});

it("fires the signal rather than renew another owner's lock", async () => {
  const { take } = await startLocks();
  const client = inspect();
  const first = await take('job', { ttl: '900ms' });
  await client.del(first.key);
  const second = await take('job', { ttl: '1h' });
  await eventually(() => expect(first.signal.reason).toMatchObject(lost));
  expect(await client.pttl(second.key)).toBeGreaterThan(3_000_000);
});

it('keeps the lock beyond its ttl, also through a dropped connection', async () => {
  const { proxy, locks, take } = await startBehindProxy();
  await locks.withLock('job', { ttl: '1500ms' }, async () => {
    await proxy.cutBeforeReply(/lock:/);
    await sleep(1600);
    expect(await take('job')).toBeUndefined();
  });
});

it('reports a flush during the work, and gives a higher token after it', async () => {
  const server = await startRedis();
  const { locks, take } = await startLocks({ url: server.url });
  let before = Infinity;
  const cause = new Error('the work failed too');
  const working = locks.withLock('job', {}, async ({ fencingToken }) => {
    before = fencingToken;
    await inspect(server.url).flushall();
    throw cause;
  });
  await expect(working).rejects.toMatchObject({ ...lost, cause });
  expect((await take('job')).fencingToken).toBeGreaterThan(before);
});

it('counts on from a token that is ahead of the clock, and leaves no key without an expiry', async () => {
  const { take } = await startLocks();
  const client = inspect();
  const first = await take('job');
  const ahead = first.fencingToken + 3_600_000_000;
  await first.release();
  await client.set(`${first.key}|token`, ahead);
  expect((await take('job')).fencingToken).toBe(ahead + 1);
  expect(await client.pttl(first.key)).toBeGreaterThan(0);
  expect(await client.pttl(`${first.key}|token`)).toBeGreaterThan(3_600_000);
});

it('fires the signal when Redis is down for longer than the ttl, and starts no new work', async () => {
  const server = await startRedis();
  const { locks } = await startLocks({ url: server.url });
  const working = locks.withLock('job', { ttl: '400ms' }, ({ signal }) =>
    Promise.all([once(signal, 'abort'), server.stop()]),
  );
  await expect(working).rejects.toMatchObject(lost);
  const work = vi.fn<() => void>();
  await expect(locks.withLock('job', {}, work)).rejects.toMatchObject({ code: 'REDIS_UNAVAILABLE' });
  expect(work).not.toHaveBeenCalled();
});

it('does not trust a grant that took longer than the ttl to arrive', async () => {
  const { proxy, take, client } = await startBehindProxy();
  const replies = proxy.hold(/lock:/, 'replies');
  const taking = take('job', { ttl: '300ms' });
  await eventually(async () => expect(await client.keys('app:lock:*')).toEqual(['app:lock:{job}|token']));
  replies.release();
  expect(await taking).toBeUndefined();
});

it('reports a loss when the work blocked the event loop beyond the ttl', async () => {
  const { locks } = await startLocks();
  const working = locks.withLock('job', { ttl: '100ms' }, () => blockEventLoop(150));
  await expect(working).rejects.toMatchObject(lost);
});

it('frees a lock whose grant was lost on the way back', async () => {
  const { proxy, locks, client } = await startBehindProxy();
  void proxy.cutBeforeReply(/lock:/);
  await expect(locks.tryAcquire('job', { ttl: '1h' })).rejects.toMatchObject({ code: 'REDIS_UNAVAILABLE' });
  await eventually(async () => expect(await client.keys('app:lock:*')).toEqual(['app:lock:{job}|token']));
});

it('returns the result of work that ended in a short outage, and frees the lock afterwards', async () => {
  const { proxy, redis, locks, client } = await startBehindProxy();
  const work = () => (proxy.disconnect(), once(redis.state, 'down').then(() => 'done'));
  expect(await locks.withLock('job', { ttl: '1h' }, work)).toBe('done');
  await eventually(async () => expect(await client.exists('app:lock:{job}')).toBe(0));
});

it('stops waiting at the deadline or on a signal, and releases after failed or cancelled work', async () => {
  const { locks, take } = await startLocks();
  const work = vi.fn<() => void>();
  const other = await take('job');
  await expect(locks.withLock('job', { wait: '30ms' }, work)).rejects.toMatchObject({ code: 'LOCK_BUSY' });
  const waiting = locks.withLock('job', { signal: AbortSignal.timeout(30) }, work);
  await expect(waiting).rejects.toMatchObject({ name: 'TimeoutError' });
  expect(work).not.toHaveBeenCalled();
  await other.release();

  const cancel = new AbortController();
  const working = locks.withLock('job', { signal: cancel.signal }, ({ signal }) => {
    cancel.abort(new Error('cancelled'));
    signal.throwIfAborted();
  });
  await expect(working).rejects.toThrow('cancelled');
  expect(await take('job')).toBeDefined();
});

it('tells work to stop at shutdown, lets it end under the lock, and releases every lock', async () => {
  const { app, locks, take } = await startLocks();
  const client = inspect();
  const idle = await take('idle');
  const [busy, stuck] = [barrier(), barrier()];
  const seen: number[] = [];
  const working = locks
    .withLock('busy', {}, async ({ signal, key }) => {
      await Promise.all([busy.wait(), once(signal, 'abort')]);
      await sleep(50);
      seen.push(await client.exists(key));
    })
    .catch((error: unknown) => error);
  void locks.withLock('stuck', {}, stuck.wait);
  await Promise.all([busy.reached, stuck.reached]);
  busy.open();
  const late = take('late');
  await app.close();
  await late;
  expect([await working, idle.signal.reason, seen]).toMatchObject([lost, lost, [1]]);
  const keys = ['idle', 'busy', 'stuck', 'late'].map((name) => idle.key.replace('{idle}', `{${name}}`));
  expect(await Promise.all(keys.map((key) => client.exists(key)))).toEqual([0, 0, 0, 0]);
  await expect(take('idle')).rejects.toMatchObject({ code: 'REDIS_UNAVAILABLE' });
});

it('agrees with a plain model, also as seen by a script in the slot of the lock', async () => {
  const { redis, take } = await startLocks();
  const client = inspect();
  const check = script({ lock: 'key', token: 'number' }).returning<0 | 1>(
    `${HOLDS_LOCK_LUA} return holdsLock(lock, token) and 1 or 0`,
  );
  const steps = fc.array(fc.tuple(fc.constantFrom('take', 'release', 'expire'), fc.nat()), { maxLength: 20 });
  let run = 0;
  const property = fc.asyncProperty(fc.string({ unit: 'binary' }), steps, async (text, actions) => {
    const name = `${run++}}{${text}`;
    const owners = [await take(name)];
    const { key } = owners[0]!;
    let holder = owners[0];
    expect(calculateSlot(redis.keyspace('pool').grouped(name, 'tickets'))).toBe(calculateSlot(key));
    for (const [action, pick] of actions) {
      const lock = owners[pick % owners.length]!;
      const taken = action === 'take' ? await take(name) : undefined;
      expect(Boolean(taken)).toBe(action === 'take' && !holder);
      if (taken) {
        owners.push((holder = taken));
      } else if (action === 'expire') {
        await client.del(key);
        holder = undefined;
      } else if (action === 'release') {
        await lock.release();
        if (lock === holder) holder = undefined;
      }
      const held = owners.map(({ fencingToken }) =>
        redis.state.run(check, { lock: key, token: fencingToken }),
      );
      expect(await Promise.all(held)).toEqual(owners.map((owner) => Number(owner === holder)));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

it('refuses a missing name and durations that cannot work', async () => {
  const { locks, take } = await startLocks();
  const attempts = [
    () => take(undefined as never),
    () => take('job', { ttl: '5ms' }),
    () => take('job', { ttl: '30d' }),
    () => locks.withLock('job', { wait: 5000 as never }, () => {}),
  ];
  for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ code: 'INVALID_OPTION' });
});
