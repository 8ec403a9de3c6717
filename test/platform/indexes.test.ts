import { Injectable, Logger } from '@nestjs/common';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { Database, Indexes, type MirroredIndex, Outbox } from '@hotshelf/platform';
import { defineStream, RedisService, script } from '@hotshelf/redis';
import { barrier } from '../support/barrier.js';
import { startRedis } from '../support/redis.js';
import { startApp, type TestApp } from './app.js';

const scoresChanged = defineStream<{ id: number }>('scores');

const keepNewest = script({ copy: 'key', id: 'string', version: 'number' }).returning<null>(`
  if (tonumber(redis.call('HGET', copy, id)) or 0) < version then redis.call('HSET', copy, id, version) end
`);

let afterScanning: (() => Promise<void>) | undefined;
let builds = 0;
let isFailing = false;
let beforeCounting: (() => Promise<void>) | undefined;

/** Mirrors a table of versions into a hash. */
@Injectable()
class Scores {
  private readonly index: MirroredIndex;

  constructor(
    indexes: Indexes,
    private readonly database: Database,
    private readonly outbox: Outbox,
    private readonly redis: RedisService,
  ) {
    const { state } = redis;
    this.index = indexes.define<{ id: number; version: number }, { id: number }>({
      name: 'scores',
      follows: scoresChanged,
      changed: ({ id }) =>
        database.query(`SELECT * FROM ${isFailing ? 'nowhere' : 'scores'} WHERE id = $1`, [id]),
      async *scan() {
        const rows = await database.query<any>('SELECT * FROM scores');
        builds++;
        await afterScanning?.();
        yield rows;
      },
      count: async () => {
        await beforeCounting?.();
        return (await database.query('SELECT FROM scores')).length;
      },
      write: async (copy, rows) => {
        await Promise.all(
          rows.map(({ id, version }) => state.run(keepNewest, { copy, id: String(id), version })),
        );
      },
      clear: async (copy) => {
        await state.call((client) => client.multi().del(copy).hset(copy, 'marker', 0).exec());
      },
      size: async (copy) => {
        const { marker, ...rows } = await state.call((client) => client.hgetall(copy));
        return marker ? Object.keys(rows).length : undefined;
      },
    });
  }

  onModuleInit() {
    return this.database.query('CREATE TABLE IF NOT EXISTS scores (id int PRIMARY KEY, version int)');
  }

  bump(id: number) {
    return this.database.transaction(async (manager) => {
      await manager.query(
        'INSERT INTO scores VALUES ($1, 1) ON CONFLICT (id) DO UPDATE SET version = scores.version + 1',
        [id],
      );
      await this.outbox.publish(manager, scoresChanged, { id });
    });
  }

  readonly inRedis = () => this.index.read((copy) => this.redis.state.call((client) => client.hgetall(copy)));
  readonly liveCopy = async () => (await this.index.copies())[0]!;

  async inPostgres() {
    const rows = await this.database.query<any>('SELECT * FROM scores');
    return { marker: '0', ...Object.fromEntries(rows.map(({ id, version }) => [id, String(version)])) };
  }
}

let server: Awaited<ReturnType<typeof startRedis>>;
let client: Redis;
let first: TestApp;
let scores: Scores;

const expectInStep = async () =>
  expect.poll(scores.inRedis, { interval: 20 }).toEqual(await scores.inPostgres());

const settled = () =>
  expect.poll(() => first.app.get(Outbox).hasUnsettled(scoresChanged), { interval: 20 }).toBe(false);

function pauseNextBuild() {
  const pause = barrier();
  afterScanning = () => ((afterScanning = undefined), pause.wait());
  return pause;
}

beforeAll(async () => {
  server = await startRedis();
  client = new Redis(server.url).on('error', () => {});
  first = await startApp({ providers: [Scores] }, { REDIS_URL: server.url });
  await startApp({ providers: [Scores] }, first.env);
  scores = first.app.get(Scores);
});
afterAll(() => client.disconnect());
beforeEach(async () => {
  await Promise.all([1, 2].map((id) => scores.bump(id)));
  await expectInStep();
});

it('a reindex is built once, beside the live copy, with no gap and no lost write', async () => {
  const [before, buildsBefore] = [await scores.liveCopy(), builds];
  const pause = pauseNextBuild();
  expect(await first.admin('POST', '/v1/admin/reindex')).toMatchObject({
    status: 202,
    body: { indexes: ['scores'] },
  });
  await pause.reached;
  await Promise.all([1, 3].map((id) => scores.bump(id)));
  await expectInStep();

  pause.open();
  await expect.poll(() => client.hlen(before)).toBe(1);
  expect(await scores.inRedis()).toEqual(await scores.inPostgres());
  expect(builds).toBe(buildsBefore + 1);
});

it('a flushed index gives no answer, not an empty one, and a build that is flushed starts again', async () => {
  const pause = pauseNextBuild();
  await client.flushall();
  expect(await scores.inRedis()).toBeUndefined();
  await pause.reached;
  const complaints = vi.spyOn(Logger.prototype, 'warn');
  await client.flushall();
  pause.open();
  await expect.poll(() => String(complaints.mock.calls)).toMatch(/lost/);
  await expectInStep();
});

it.each([
  ['a key', (copy: string) => client.del(copy)],
  ['an item', (copy: string) => client.hdel(copy, '2')],
])('an index that has lost %s is rebuilt', async (_what, damage) => {
  expect(await damage(await scores.liveCopy())).toBe(1);
  await expectInStep();
});

it('an index is not trusted after a restart, since it may be from the past', async () => {
  await client.hset(await scores.liveCopy(), '1', '0');
  await server.stop();
  expect(await scores.inRedis()).toBeUndefined();
  const pause = pauseNextBuild();
  await server.start();
  await pause.reached;
  expect(await scores.inRedis()).toBeUndefined();
  pause.open();
  await expectInStep();
});

it('a replica that has yet to learn of a failover still writes to the copy being built', async () => {
  const pause = pauseNextBuild();
  await first.admin('POST', '/v1/admin/reindex');
  await pause.reached;
  const key = first.app.get(RedisService).keyspace('index').grouped('index:scores');
  await client.set(key, JSON.stringify({ ...JSON.parse((await client.get(key))!), incarnation: 'newer' }));
  await scores.bump(1);
  await settled();
  pause.open();
  await expectInStep();
});

it('an event is never given up on, however often it has failed', async () => {
  const keys = first.app.get(RedisService).keyspace('stream');
  const [stream, retries] = [keys.grouped('scores'), keys.grouped('scores', 'retries', 'scores')];
  const waiting = async () => (await client.xpending(stream, 'scores', '-', '+', 1, '(waiting)'))[0] as any[];
  await settled();
  isFailing = true;
  await scores.bump(1);
  await expect.poll(waiting, { interval: 10 }).toBeDefined();
  // In one step, so that no attempt is under way.
  const age = `local id = redis.call('ZRANGE', KEYS[2], 0, 0)[1]
    return id and redis.call('XCLAIM', KEYS[1], 'scores', '(waiting)', 0, id, 'RETRYCOUNT', 1000000, 'JUSTID')[1]`;
  await expect.poll(() => client.eval(age, 2, stream, retries), { interval: 10 }).toBeTruthy();
  await expect.poll(async () => (await waiting())?.[3], { interval: 20 }).toBe(1_000_001);

  isFailing = false;
  await client.zadd(retries, 0, (await waiting())[0]);
  await expectInStep();
});

it('a count that keeps timing out does not hold up a reindex', async () => {
  const timeOut = vi.fn<() => Promise<void>>(() => Promise.reject(new Error('statement timeout')));
  beforeCounting = timeOut;
  onTestFinished(() => (beforeCounting = undefined));
  await expect.poll(() => timeOut.mock.calls.length).toBeGreaterThanOrEqual(2);
  const before = await scores.liveCopy();
  await first.admin('POST', '/v1/admin/reindex');
  await expect.poll(scores.liveCopy).not.toBe(before);
});

it('only an admin may reindex', async () => {
  expect((await first.request('POST', '/v1/admin/reindex')).status).toBe(401);
});
