import { defineStream, type RedisModuleOptions } from '@hotshelf/redis';
import { Logger } from '@nestjs/common';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { barrier } from '../support/barrier.js';
import { startProxy } from '../support/proxy.js';
import { startRedis } from '../support/redis.js';
import { startProcess } from './processes/start-process.js';
import { orders, payloads, refuse, sorted, startStreams, upTo } from './stream-support.js';
import { deployment, eventually, inspect, scratchFolder } from './support.js';

const claimAfter = '200ms';

/** Consumers in processes of their own, which note their attempts in one file. */
function workerProcesses(options: RedisModuleOptions) {
  const file = join(scratchFolder(), 'attempts');
  writeFileSync(file, '');
  return {
    attempts: () => readFileSync(file, 'utf8').split('\n').filter(Boolean),
    async start(settings = {}) {
      const worker = await startProcess('stream-jobs.mjs', options);
      await worker.run('consume', { file, group: 'mail', claimAfter, ...settings });
      return worker;
    },
  };
}

describe('a consumer that is killed', () => {
  test('loses its messages to another, even past retention, and is removed from its group', async () => {
    const options = deployment();
    const stream = defineStream('orders', { retention: '1ms' });
    const { publish, consume, settled, key } = await startStreams(options, stream);
    const redis = inspect();
    const workers = workerProcesses(options);
    const worker = await workers.start({ concurrency: 5 });
    const [old] = await publish('old', ...upTo(300));
    await eventually(() => expect(workers.attempts()).toHaveLength(5));
    worker.signal('SIGKILL');
    const consumers = async () =>
      ((await redis.xinfo('CONSUMERS', key, 'mail')) as string[][]).map(([, name]) => name);
    const [killed] = await consumers();
    // The removal of this entry shows that a trim has run.
    await redis.xack(key, 'mail', old!);
    await eventually(async () => expect(await redis.xlen(key)).toBe(300));

    const calls = consume({ claimAfter });
    await settled();
    expect(sorted(payloads(calls))).toEqual(upTo(300));
    expect(payloads(calls.filter(({ attempt }) => attempt === 2))).toEqual(upTo(4));
    await eventually(async () => expect(await consumers()).not.toContain(killed));
  });

  test('by the same message every time dead-letters that message, and none of its neighbours', async () => {
    const options = deployment();
    const { publish, consume, settled, streams } = await startStreams(options);
    const workers = workerProcesses(options);
    await publish('before', 'poison', 'after');
    for (const attempt of [1, 2, 3]) {
      await workers.start({ maxAttempts: 3, finishAfterMs: 50 });
      await eventually(() => expect(workers.attempts()).toContain(`poison:${attempt}`));
    }
    const calls = consume({ maxAttempts: 3, claimAfter });
    await settled();
    expect(await streams.deadLetters(orders, 'mail')).toMatchObject([{ payload: 'poison', attempts: 3 }]);
    expect(calls).toMatchObject([{ payload: 'after', attempt: 3 }]);
  });
});

describe('trouble with Redis', () => {
  test('a deleted group or stream comes back by itself, and a lost stream changes the epoch', async () => {
    const { publish, consume, settled, streams, key } = await startStreams();
    const redis = inspect();
    const calls = consume();
    await publish(1);
    await settled();
    const { epoch } = await streams.status(orders);
    await redis.xgroup('DESTROY', key, 'mail');
    await settled();
    expect((await streams.status(orders)).epoch).toBe(epoch);
    await redis.del(key);
    await publish(2);
    await settled();
    expect(payloads(calls)).toEqual([1, 1, 2]);
    expect((await streams.status(orders)).epoch).not.toBe(epoch);
  });

  test('a pending entry that is deleted from outside reaches no handler empty', async () => {
    const { publish, consume, settled, key } = await startStreams();
    const redis = inspect();
    const calls = consume({}, (_payload, { id }) => redis.xdel(key, id).then(refuse));
    await publish(1);
    await settled();
    expect(payloads(calls)).toEqual([1]);
  });

  test('on a full Redis a new group starts, and the clock of a removed one runs', async () => {
    const server = await startRedis();
    const { publish, consume, key, redis } = await startStreams(deployment({ url: server.url }));
    const client = inspect(server.url);
    await publish(1);
    await client.xgroup('CREATE', key, 'removed', '0');
    await client.config('SET', 'maxmemory', 1);
    await expect(publish(2)).rejects.toMatchObject({ code: 'REDIS_UNAVAILABLE' });
    const calls = consume();
    await eventually(() => expect(payloads(calls)).toEqual([1]));
    const state = redis.keyspace('stream').grouped('orders', 'state');
    await eventually(async () => expect(await client.hexists(state, 'undeclared:removed')).toBe(1));
  });

  test('a message in a lost reply is not charged an attempt', async () => {
    const proxy = await startProxy(await startRedis());
    const { publish, consume, settled } = await startStreams(deployment({ url: proxy.url }));
    const gate = barrier();
    const calls = consume({ concurrency: 1, maxAttempts: 1 }, gate.wait);
    const [id] = await publish(1, 2);
    await gate.reached;
    // The request that acknowledges the first message also takes the second.
    const cut = proxy.cutBeforeReply(new RegExp(id!));
    gate.open();
    await cut;
    await settled();
    expect(calls).toMatchObject([
      { payload: 1, attempt: 1 },
      { payload: 2, attempt: 1 },
    ]);
  });

  test('consumers sit out a freeze, a restart and a flush, and leave the logging to the connection', async () => {
    const server = await startRedis();
    const { publish, consume, settled, streams, redis } = await startStreams(deployment({ url: server.url }));
    const logged: string[] = [];
    for (const level of ['log', 'warn', 'error'] as const) {
      const spy = vi.spyOn(Logger.prototype, level).mockImplementation(function (this: any, message) {
        if (String(message).includes('unavailable')) logged.push(this.context);
      });
      onTestFinished(() => spy.mockRestore());
    }
    const gate = barrier();
    const calls = consume({ claimAfter }, gate.wait);
    const epochs = new Set<string>();
    const carryOn = async (payload: string) => {
      await eventually(() => expect(redis.isUp).toBe(true));
      await publish(payload);
      await settled();
      epochs.add((await streams.status(orders)).epoch);
    };
    await publish('in hand');
    await gate.reached;
    await server.freeze();
    gate.open();
    await eventually(() => expect(logged).toEqual(['Redis:state']));
    await expect(publish('refused')).rejects.toMatchObject({ code: 'REDIS_UNAVAILABLE' });
    await sleep(300);
    await server.thaw();
    await carryOn('thawed');
    expect(logged).toEqual(['Redis:state']);

    await server.stop();
    await server.start();
    await carryOn('restarted');
    await inspect(server.url).flushall();
    await carryOn('flushed');
    expect(payloads(calls)).toEqual(['in hand', 'thawed', 'restarted', 'flushed']);
    expect(epochs.size).toBe(3);
  });
});
