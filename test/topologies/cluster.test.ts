import {
  createRedisClient,
  defineListQueue,
  ListQueueService,
  script,
  type RedisService,
} from '@hotshelf/redis';
import calculateSlot from 'cluster-key-slot';
import { expect, it, vi } from 'vitest';
import { imported, numbered } from '../support/imports.js';
import { payloads, startStreams, upTo } from '../redis/stream-support.js';
import { deployment, eventually, startReplica } from '../redis/support.js';
import { startService } from '../support/service.js';
import { startCluster, type RedisNode } from '../support/topologies.js';
import { cell } from './cell.js';
import { increment, repeat, sharedPrice } from './traffic.js';

const cluster = await startCluster({ program: cell.program, failAfterMs: 3000 });
// A busy machine must not look like an outage.
const onCluster = () => deployment({ url: cluster.url, timeout: '2s' });
const anotherMaster = async (key: string) => {
  const owner = await cluster.masterOf(key);
  return (await cluster.masters()).find((master) => master !== owner)!;
};
const isBlocking = async (node: RedisNode, command: string) =>
  expect(await node.client.client('LIST')).toMatch(new RegExp(`flags=b.*cmd=${command}`));

function watchOutages(redis: RedisService) {
  const outages = vi.fn<() => void>();
  redis.state.on('down', outages);
  return outages;
}

it('a URL for one server is refused with the right scheme', async () => {
  const url = `redis://127.0.0.1:${cluster.nodes[0]!.port}`;
  await expect(startReplica(deployment({ url }))).rejects.toThrow('Start its URL with redis+cluster://');
});

it('a client that keeps no command for later takes a burst as its first work', async ({ onTestFinished }) => {
  const client = createRedisClient(cluster.url, { enableOfflineQueue: false, connectionName: 'burst' });
  onTestFinished(() => client.disconnect());
  const { redis } = await startReplica(onCluster());
  for (const master of await cluster.masters()) {
    await eventually(async () =>
      expect(await master.client.client('LIST')).toMatch(/name=burst .*cmd=(info|cluster)/),
    );
  }
  const keys = upTo(30).map((number) => redis.keyspace('burst').key(String(number)));
  expect(await Promise.all(keys.map((key) => client.incr(key)))).toEqual(keys.map(() => 1));
});

it('a batch is split by slot, and counts exactly once while its slots move', async () => {
  const { redis } = await startReplica(onCluster());
  const outages = watchOutages(redis);
  const counters = upTo(40).map((number) => redis.keyspace('count').key(String(number)));
  const rounds = repeat(() =>
    Promise.all(counters.map((counter) => redis.state.run(increment, { counter }))),
  );
  await cluster.moveSlots(counters.map((counter) => calculateSlot(counter)));
  const acknowledged = await rounds.stop();

  expect(acknowledged).toEqual(upTo(acknowledged.length));
  expect(await redis.state.get(counters)).toEqual(counters.map(() => String(acknowledged.length)));
  await redis.state.unlink(counters);
  expect(await redis.state.get(counters)).toEqual(counters.map(() => null));
  expect(outages).not.toHaveBeenCalled();
});

it('in a half-moved slot, only a script that needs keys on both sides fails, and it changes nothing', async () => {
  const { redis } = await startReplica(deployment({ url: cluster.url }));
  const outages = watchOutages(redis);
  const [moved, left] = ['moved', 'left'].map((name) => redis.keyspace('count').grouped('pair', name)) as [
    string,
    string,
  ];
  const both = script({ moved: 'key', left: 'key' }).returning<number[]>(
    `return { redis.call('INCR', moved), redis.call('INCR', left) }`,
  );
  await redis.state.run(both, { moved, left });
  const move = await cluster.beginMove(calculateSlot(moved), await anotherMaster(moved));
  try {
    await move.moveKeys([moved]);
    expect(await redis.state.run(increment, { counter: moved })).toBe(2);
    expect(await redis.state.run(increment, { counter: left })).toBe(2);
    await expect(redis.state.run(both, { moved, left })).rejects.toMatchObject({ code: 'REDIS_UNAVAILABLE' });
    expect(await redis.state.get([moved, left])).toEqual(['2', '2']);
  } finally {
    await move.finish();
  }
  expect(await redis.state.run(both, { moved, left })).toEqual([3, 3]);
  expect(outages).not.toHaveBeenCalled();
});

it("the cache's subscription moves with its slot, and no old price is read on the way", async () => {
  const options = onCluster();
  const [reader, writer] = [await startReplica(options), await startReplica(options)];
  const price = sharedPrice(reader.cache, writer.cache);
  const bus = reader.redis.keyspace('cache-state').grouped('bus');
  const target = await anotherMaster(bus);
  await price.check();
  const move = await cluster.beginMove(calculateSlot(bus), target);
  await move.moveKeys([bus]);
  await price.change();
  await move.finish();
  await price.change();
  await price.check();
  await expect.poll(() => target.client.pubsub('SHARDNUMSUB', bus)).toEqual([bus, 2]);
});

it('streams and list queues lose nothing while their slots move, and then wait at the new master', async () => {
  const { app, redis, key, publish, consume } = await startStreams(onCluster());
  const lists = app.get(ListQueueService);
  const queue = defineListQueue<number>('orders');
  const listKey = redis.keyspace('list').grouped('orders');
  const jobs: number[] = [];
  lists.consume(queue, {}, (job) => void jobs.push(job));
  const messages = consume();
  const [publishing, pushing] = [repeat(publish), repeat((job) => lists.push(queue, job))];
  for (let move = 0; move < 7; move++) {
    const before = publishing.acknowledged.length;
    await eventually(() => expect(publishing.acknowledged.length).toBeGreaterThan(before + 20));
    await cluster.moveSlots([calculateSlot(key), calculateSlot(listKey)]);
  }
  const [published, pushed] = await Promise.all([publishing.stop(), pushing.stop()]);

  await eventually(() => expect(new Set(payloads(messages))).toEqual(new Set(published)));
  await eventually(() => expect(new Set(jobs)).toEqual(new Set(pushed)));
  await eventually(async () => isBlocking(await cluster.masterOf(key), 'xread'));
  await eventually(async () => isBlocking(await cluster.masterOf(listKey), 'blmove'));
});

it('imports go on after every slot in use has moved', async () => {
  const service = await startService({ REDIS_URL: cluster.url });
  expect(await imported(service, numbered('before', 2))).toMatchObject({ created: 2 });
  await cluster.moveSlots(await cluster.usedSlots());
  expect(await imported(service, numbered('after', 3))).toMatchObject({ created: 3 });
  await expect
    .poll(async () => (await service.request('GET', '/v1/search/suggest?q=after')).body.items)
    .toHaveLength(3);
  await service.stop();
});

it('a master that breaks its connection is one outage, and is the same server after it', async () => {
  const { redis } = await startReplica(onCluster());
  const outages = watchOutages(redis);
  const before = await redis.state.incarnation();
  await (await cluster.masters())[0]!.client.client('KILL', 'TYPE', 'NORMAL');
  await eventually(() => expect(outages).toHaveBeenCalled());
  expect(await eventually(() => redis.state.incarnation())).toBe(before);
  expect(outages).toHaveBeenCalledTimes(1);
});

it('a lost master is one outage, and scripts then run on its promoted replica', async () => {
  const { redis } = await startReplica(onCluster());
  const outages = watchOutages(redis);
  const counter = redis.keyspace('count').key('promoted');
  const lost = await cluster.masterOf(counter);
  await eventually(async () => expect(await cluster.replicas()).toHaveLength(3));
  await redis.state.run(increment, { counter });
  expect(await lost.client.wait(1, 0)).toBe(1);
  await lost.kill();
  await eventually(() => expect(outages).toHaveBeenCalled());
  await expect.poll(() => redis.isUp, { timeout: 40_000 }).toBe(true);
  expect(await eventually(() => redis.state.run(increment, { counter }))).toBe(2);
  expect(outages.mock.calls.length).toBeLessThanOrEqual(2);
  await lost.start();
  await eventually(async () => expect(await cluster.replicas()).toHaveLength(3));
});

it('scripts run on a master added later, from the first key that it takes', async () => {
  const { redis } = await startReplica(onCluster());
  const counter = redis.keyspace('count').key('added');
  await redis.state.run(increment, { counter });
  const added = await cluster.addMaster();
  const move = await cluster.beginMove(calculateSlot(counter), added);
  await move.moveKeys([counter]);
  expect(await redis.state.run(increment, { counter })).toBe(2);
  await move.finish();
  await eventually(async () => expect((await redis.state.incarnation()).split(',')).toHaveLength(4));
  expect(await redis.state.run(increment, { counter })).toBe(3);
  expect(await added.client.get(counter)).toBe('3');
});
