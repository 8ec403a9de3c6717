import { expect, it } from 'vitest';
import { imported, numbered } from '../support/imports.js';
import { payloads, startStreams } from '../redis/stream-support.js';
import { deployment, eventually, startReplica } from '../redis/support.js';
import { startService } from '../support/service.js';
import { startSentinel } from '../support/topologies.js';
import { cell } from './cell.js';
import { increment, sharedPrice } from './traffic.js';

const set = await startSentinel({ program: cell.program, password: 'secret', failAfterMs: 10_000 });

it('a URL for one server is refused with the right scheme', async () => {
  const url = `redis://:secret@127.0.0.1:${set.sentinels[0]!.port}`;
  await expect(startReplica(deployment({ url }))).rejects.toThrow('Start its URL with redis+sentinel://');
});

it('scripts, the cache, consumers and imports follow a failover', async () => {
  const options = deployment({ url: set.url });
  const service = await startService({ REDIS_URL: set.url });
  const [reader, writer] = [await startReplica(options), await startReplica(options)];
  const price = sharedPrice(reader.cache, writer.cache);
  const { redis, publish, consume } = await startStreams(options);
  const messages = consume();
  const counter = redis.keyspace('count').key('promoted');
  await redis.state.run(increment, { counter });
  await price.check();

  const promoted = await set.failover();
  const [, runId] = /run_id:(\w+)/.exec(await promoted.client.info('server'))!;
  for (const { state } of [redis, reader.redis, writer.redis]) {
    await eventually(async () => expect(await state.incarnation()).toBe(runId));
  }
  expect(await redis.state.run(increment, { counter })).toBe(2);
  await price.check();
  await publish('after');
  await eventually(() => expect(payloads(messages)).toEqual(['after']));
  expect(await imported(service, numbered('after', 3))).toMatchObject({ created: 3 });
});

// Last, because a sentinel that was frozen starts no failover for half a minute.
it('a frozen sentinel does not keep the others from being asked', async ({ onTestFinished }) => {
  set.sentinels[0]!.freeze();
  onTestFinished(() => set.sentinels[0]!.thaw());
  const { redis } = await startReplica(deployment({ url: set.url }));
  await expect.poll(() => redis.isUp).toBe(true);
});
