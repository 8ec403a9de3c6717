import { defineStream, StreamConsumer, type Delivery } from '@hotshelf/redis';
import { Injectable, Scope } from '@nestjs/common';
import fc from 'fast-check';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { barrier } from '../support/barrier.js';
import { orders, payloads, refuse, sorted, startStreams, upTo } from './stream-support.js';
import { deployment, eventually, inspect, startReplica } from './support.js';

describe('delivery', () => {
  test('every group gets every message in order, even one that starts later', async () => {
    const { publish, consume, settled, streams } = await startStreams();
    const mail = consume();
    const sent = [...upTo(300), null, '', { text: 'a\n\0\ud800 ż' }];
    const ids = await publish(...sent);
    const audit = consume({ group: 'audit' });
    await settled();
    const expected = sent.map((payload, index) => ({ payload, id: ids[index], attempt: 1 }));
    expect(mail).toEqual(expected);
    expect(audit).toEqual(expected);
    expect((await streams.status(orders)).settledUpTo).toBe(ids.at(-1));
  });

  test('the consumers of a group share its messages, each within its concurrency', async () => {
    const options = deployment();
    const [first, second] = [await startStreams(options), await startStreams(options)];
    const gate = barrier();
    const calls = [
      first.consume({ concurrency: 3 }, gate.wait),
      second.consume({ concurrency: 2 }, gate.wait),
    ];
    await first.publish(...upTo(50));
    await eventually(() => expect(calls.map(({ length }) => length)).toEqual([3, 2]));
    expect((await first.streams.status(orders)).groups).toEqual([{ name: 'mail', lag: 45, pending: 5 }]);
    gate.open();
    await first.settled();
    expect(sorted(payloads(calls.flat()))).toEqual(upTo(50));
  });

  test('a slow handler keeps its message and holds up no other', async () => {
    const options = deployment();
    const [slow, rival] = [await startStreams(options), await startStreams(options)];
    const gate = barrier();
    const calls = slow.consume({ concurrency: 2, claimAfter: '400ms' }, (n) => n === 1 && gate.wait());
    const ids = await slow.publish(...upTo(20));
    await eventually(() => expect(calls).toHaveLength(20));
    const claimed = rival.consume({ claimAfter: '400ms' });
    await sleep(1000);
    expect(await slow.streams.status(orders)).toMatchObject({
      settledUpTo: ids[0],
      groups: [{ pending: 1 }],
    });
    gate.open();
    await slow.settled();
    expect([calls.length, claimed.length]).toEqual([20, 0]);
  });

  test('a decorated method starts on waiting messages only when bootstrap has ended', async () => {
    const options = deployment();
    await (await startStreams(options)).publish(1, 2);
    @Injectable()
    class Mailer {
      calls: unknown[] = [];
      isReady = false;
      async onApplicationBootstrap() {
        this.isReady = await sleep(200, true);
      }
      @StreamConsumer(orders, { group: 'mail' })
      send(order: unknown, { attempt }: Delivery) {
        this.calls.push([order, attempt, this.isReady]);
      }
    }
    const { app } = await startReplica(options, { providers: [Mailer] });
    await eventually(() =>
      expect(app.get(Mailer).calls).toEqual([
        [1, 1, true],
        [2, 1, true],
      ]),
    );
  });

  test('a process with workers off creates its groups and handles nothing', async () => {
    const { publish, consume, key } = await startStreams(deployment({ workers: false }));
    const calls = consume();
    await publish(1);
    expect(await inspect().xinfo('GROUPS', key)).toEqual([expect.arrayContaining(['mail', '0-0'])]);
    expect(calls).toEqual([]);
  });

  test('shutdown finishes the message in hand, takes no other and leaves the group', async () => {
    const { app, publish, consume, key } = await startStreams();
    const gate = barrier();
    const calls = consume({ concurrency: 1 }, gate.wait);
    await publish(1, 2);
    await gate.reached;
    const closed = app.close();
    await sleep(50);
    gate.open();
    await closed;
    expect(payloads(calls)).toEqual([1]);
    const [group] = (await inspect().xinfo('GROUPS', key)) as unknown[][];
    expect(group!.slice(2, 6)).toEqual(['consumers', 0, 'pending', 0]);
  });

  test('a message still running at the shutdown deadline goes to another consumer', async () => {
    const options = deployment({ shutdownGrace: '20ms' });
    const [leaving, staying] = [await startStreams(options), await startStreams(options)];
    const gate = barrier();
    leaving.consume({ claimAfter: '100ms' }, gate.wait);
    const [id] = await leaving.publish(1);
    await gate.reached;
    await leaving.app.close();
    const calls = staying.consume({ claimAfter: '100ms' });
    await staying.settled();
    expect(calls).toEqual([{ payload: 1, id, attempt: 2 }]);
  });
});

describe('failures', () => {
  test('a message that always throws is dead-lettered once, after exactly maxAttempts', async () => {
    const { publish, consume, settled, streams } = await startStreams();
    const calls = consume({ maxAttempts: 3 }, (payload) => payload === 'bad' && refuse());
    const [messageId] = await publish('bad', ...upTo(10));
    await settled();
    expect(payloads(calls).filter((payload) => payload !== 'bad')).toEqual(upTo(10));
    expect(calls.filter(({ id }) => id === messageId).map(({ attempt }) => attempt)).toEqual([1, 2, 3]);
    expect(await streams.deadLetters(orders, 'mail')).toMatchObject([
      { messageId, payload: 'bad', attempts: 3, error: 'Error: no such customer' },
    ]);
  });

  test('a message that waits for its retry is unsettled and takes no room', async () => {
    const { publish, consume, streams } = await startStreams();
    const calls = consume({ concurrency: 1, backoff: '1h' }, (n) => n === 1 && refuse());
    const ids = await publish(0, 1, 2, 3);
    const expected = { settledUpTo: ids[0], groups: [{ lag: 0, pending: 1 }] };
    await eventually(async () => expect(await streams.status(orders)).toMatchObject(expected));
    expect(payloads(calls)).toEqual([0, 1, 2, 3]);
  });

  test('dead letters are paged, and replayed to their own group alone under their first ids', async () => {
    const { publish, consume, settled, streams } = await startStreams();
    let isBroken = true;
    const mail = consume({ maxAttempts: 1 }, () => isBroken && refuse());
    const audit = consume({ group: 'audit' });
    const ids = await publish(...upTo(250));
    await settled();
    const [first] = await streams.deadLetters(orders, 'mail', { limit: 1 });
    expect(payloads(await streams.deadLetters(orders, 'mail', { after: first!.id, limit: 2 }))).toEqual([
      1, 2,
    ]);
    expect(await streams.replayDeadLetters(orders, 'mail')).toBe(250);
    await settled();

    expect((await streams.status(orders)).deadIds.sort()).toEqual(ids.toSorted());

    isBroken = false;
    const [again] = await streams.deadLetters(orders, 'mail');
    expect(await streams.replayDeadLetters(orders, 'mail', [again!.id, again!.id])).toBe(1);
    expect(await streams.replayDeadLetters(orders, 'mail')).toBe(249);
    await settled();
    expect(mail.map(({ id }) => id)).toEqual([...ids, ...ids, ...ids]);
    expect(audit).toHaveLength(250);
    expect((await streams.status(orders)).deadIds).toEqual([]);
    expect(await streams.deadLetters(orders, 'mail')).toEqual([]);
  });

  test('a group keeps its newest 10,000 dead letters', async () => {
    const { publish, consume, settled, streams } = await startStreams();
    consume({ maxAttempts: 1, concurrency: 500 }, refuse);
    await publish(...upTo(10_005));
    await settled();
    expect(payloads(await streams.deadLetters(orders, 'mail', { limit: 20_000 }))).toEqual(
      upTo(10_005).slice(5),
    );
    expect((await streams.status(orders)).deadIds).toHaveLength(10_000);
  });

  test('whatever fails and however often, each message gets exactly the attempts it is due', async () => {
    const plans = fc.record({
      failures: fc.array(fc.nat(4), { minLength: 1, maxLength: 30 }),
      maxAttempts: fc.integer({ min: 1, max: 4 }),
      concurrencies: fc.array(fc.integer({ min: 1, max: 8 }), { minLength: 1, maxLength: 3 }),
    });
    const property = fc.asyncProperty(plans, async ({ failures, maxAttempts, concurrencies }) => {
      const { app, publish, consume, settled, streams } = await startStreams();
      const attempts = failures.map((): number[] => []);
      for (const concurrency of concurrencies) {
        consume({ concurrency, maxAttempts }, async (n, { attempt }) => {
          attempts[n]!.push(attempt);
          await sleep(n % 3);
          if (attempt <= failures[n]!) refuse();
        });
      }
      await publish(...failures.keys());
      await settled();
      expect(attempts).toEqual(
        failures.map((count) => upTo(Math.min(count + 1, maxAttempts)).map((n) => n + 1)),
      );
      const doomed = [...failures.keys()].filter((n) => failures[n]! >= maxAttempts);
      expect(sorted(payloads(await streams.deadLetters(orders, 'mail')))).toEqual(doomed);
      await app.close();
    });
    await fc.assert(property, { seed: 5, numRuns: 20 });
  });
});

describe('replay and retention', () => {
  test('replay repeats from an id for one group, and never skips ahead', async () => {
    const { publish, consume, settled, streams } = await startStreams();
    const gate = barrier();
    const mail = consume({ concurrency: 1 }, gate.wait);
    const audit = consume({ group: 'audit' });
    const ids = await publish(0, 1, 2, 3);
    await gate.reached;
    await streams.replay(orders, 'mail', ids[3]!);
    gate.open();
    await settled();
    await streams.replay(orders, 'mail', ids[2]!);
    await settled();
    await streams.replay(orders, 'mail', '0');
    await settled();
    expect(payloads(mail)).toEqual([0, 1, 2, 3, 2, 3, 0, 1, 2, 3]);
    expect(payloads(audit)).toEqual([0, 1, 2, 3]);
  });

  test('trimming keeps what is within retention, and what a group has not read', async () => {
    const options = deployment();
    const brief = defineStream('brief', { retention: '1ms' });
    const [kept, trimmed] = [await startStreams(options), await startStreams(options, brief)];
    const gate = barrier();
    kept.consume();
    const calls = trimmed.consume({ concurrency: 1 }, (n) => n === 150 && gate.wait());
    await Promise.all([kept.publish(1, 2), trimmed.publish(...upTo(400))]);
    const redis = inspect();
    await eventually(async () => expect(await redis.xlen(trimmed.key)).toBe(250));
    const late = trimmed.consume({ group: 'late', concurrency: 1 }, gate.wait);
    await eventually(() => expect(late).toHaveLength(1));
    expect((await trimmed.streams.status(brief)).groups.map(({ lag }) => lag)).toEqual([249, 249]);
    gate.open();
    await eventually(async () => expect(await redis.xlen(trimmed.key)).toBe(0));
    expect(payloads(calls)).toEqual(upTo(400));
    expect(await redis.xlen(kept.key)).toBe(2);
  });

  test('a group that nothing declares is dropped in time, and one declared with workers off is not', async () => {
    const options = deployment({ workers: false });
    const stream = defineStream('orders', { dropGroupsAfter: '5s' });
    const [removed, idle, other] = await Promise.all(upTo(3).map(() => startStreams(options, stream)));
    removed!.consume({ group: 'removed' });
    idle!.consume({ group: 'idle' });
    await Promise.all([removed!.publish(1), idle!.publish(2)]);
    await removed!.app.close();
    const names = async () => (await other!.streams.status(stream)).groups.map(({ name }) => name);
    expect(await names()).toEqual(['idle', 'removed']);
    await eventually(async () => expect(await names()).toEqual(['idle']));
  });

  test('dropGroup removes a group at once, with its dead letters', async () => {
    const options = deployment();
    const [old, current] = [await startStreams(options), await startStreams(options)];
    old.consume({ maxAttempts: 1 }, refuse);
    await old.publish(1);
    await old.settled();
    await expect(old.streams.dropGroup(orders, 'mail')).rejects.toThrow('Remove its consumer first');
    await old.app.close();
    expect(await current.streams.dropGroup(orders, 'mail')).toBe(true);
    expect(await current.streams.dropGroup(orders, 'mail')).toBe(false);
    expect(await current.streams.deadLetters(orders, 'mail')).toEqual([]);
    expect((await current.streams.status(orders)).deadIds).toEqual([]);
  });
});

test('mistakes are refused with their cause', async () => {
  const { publish, consume, streams } = await startStreams();
  expect(() => defineStream('{a}')).toThrow('cannot name a stream');
  expect(() => defineStream('a', { dropGroupsAfter: '1s' })).toThrow('5s or more');
  expect(() => consume({ group: '' })).toThrow('cannot name a group');
  expect(() => consume({ concurrency: 1001 })).toThrow('from 1 to 1000');
  expect(() => consume({ maxAttempts: 0 })).toThrow('maxAttempts must be');
  expect(() => consume({ claimAfter: '5ms' })).toThrow('100ms or more');
  await expect(publish(undefined)).rejects.toThrow('must be JSON');
  await expect(publish('x'.repeat(4_000_000))).rejects.toThrow('at most 4000000');
  await expect(streams.replay(orders, 'mail', '$')).rejects.toThrow('not a stream id');
  await expect(streams.replay(orders, 'mail', '0')).rejects.toThrow('has no group mail');

  @Injectable({ scope: Scope.REQUEST })
  class PerRequest {
    @StreamConsumer(orders, { group: 'mail' })
    send() {}
  }
  await expect(startReplica(deployment(), { providers: [PerRequest] })).rejects.toThrow('needs a singleton');
});
