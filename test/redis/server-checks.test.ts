import {
  BloomFilterService,
  defineListQueue,
  defineStream,
  ListQueueService,
  LockService,
  StreamService,
} from '@hotshelf/redis';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { expect, it, onTestFinished, vi } from 'vitest';
import { LOOPBACK } from '../../tools/servers/ports.js';
import { createDatabase } from '../support/postgres.js';
import { startNode } from '../support/redis-node.js';
import { sharedRedisUrl } from '../support/redis.js';
import { startService } from '../support/service.js';
import { deployment, eventually, startReplica } from './support.js';

const FIX = 'Set maxmemory-policy noeviction';

async function startWith(...settings: string[]) {
  const node = await startNode({ settings: ['rename-command CONFIG HIDDEN-CONFIG', ...settings] });
  return { ...node, url: `redis://${LOOPBACK}:${node.port}` };
}

/** The same server, seeming another: `replacement` must be as long as what it replaces in the replies. */
async function disguised(serverUrl: string, pattern: RegExp, replacement: string | (() => string)) {
  const url = new URL(serverUrl);
  const port = Number(url.port);
  const proxy = createServer((client) => {
    const server = connect(port, LOOPBACK);
    client.pipe(server).on('data', (reply: Buffer) => {
      client.write(reply.toString('latin1').replace(pattern, replacement as string), 'latin1');
    });
    for (const socket of [client, server]) socket.on('error', () => {});
    server.on('close', () => client.destroy());
  }).listen(0, LOOPBACK);
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close());
  url.port = String((proxy.address() as AddressInfo).port);
  return url.href;
}

it('an evicting Redis serves the cache, and is given nothing that must last until it is fixed', async () => {
  const { url, client } = await startWith('maxmemory-policy volatile-lru');
  const { app, cache } = await startReplica(deployment({ url }));
  const load = vi.fn<() => number>(() => 7);
  for (let read = 0; read < 3; read++) await cache.getOrLoad('price', load, { ttl: '1m' });
  expect(load).toHaveBeenCalledTimes(1);

  const writes = [
    () => app.get(LockService).tryAcquire('job'),
    () => app.get(ListQueueService).push(defineListQueue('orders'), 1),
    () => app.get(StreamService).publish(defineStream('orders'), 1),
  ];
  for (const write of writes) {
    await expect(write()).rejects.toMatchObject({
      code: 'REDIS_UNAVAILABLE',
      message: expect.stringMatching(`volatile-lru.*${FIX}`),
    });
  }
  await client.call('HIDDEN-CONFIG', 'SET', 'maxmemory-policy', 'noeviction');
  for (const write of writes) await eventually(async () => expect(await write()).toBeDefined());
});

it('a user without INFO boots, and is told why it gets no lock', async () => {
  const { port } = await startWith('user shop on >secret ~* &* +@all -@dangerous');
  const { app, redis } = await startReplica(deployment({ url: `redis://shop:secret@${LOOPBACK}:${port}` }));
  expect(redis.isUp).toBe(true);
  await expect(app.get(LockService).tryAcquire('job')).rejects.toThrow('+info');
  const filter = app.get(BloomFilterService).filter({ name: 'codes', capacity: 10 });
  expect(await filter.mightContain('any')).toBe(true);
});

it('a database that the server lacks is an outage, and nothing goes to database 0 instead', async () => {
  const { url, client } = await startWith('databases 2');
  const service = await startService({ REDIS_URL: `${url}/2` });
  expect((await service.request('GET', '/v1/products')).status).toBe(200);
  expect(await client.keys('*')).toEqual([]);
  expect((await service.request('GET', '/health/ready')).body.status).toBe('degraded');
  expect(service.logs()).toContain('DB index is out of range');
});

it('the service refuses an evicting Redis for its state, and takes it for its cache', async () => {
  const { url } = await startWith('maxmemory-policy allkeys-lru');
  await expect(startService({ REDIS_URL: url })).rejects.toThrow(new RegExp(`could not start.*${FIX}`));
  expect((await startService({ REDIS_CACHE_URL: url })).logs()).not.toContain('maxmemory');
});

it('an evicting Redis that was down at boot is reported when it comes', async () => {
  const node = await startWith('maxmemory-policy allkeys-lru');
  await node.kill();
  const service = await startService({ REDIS_URL: node.url });
  await node.start();
  await expect.poll(service.logs).toContain(FIX);
  expect((await service.request('GET', '/v1/products')).status).toBe(200);
});

it('a Redis too old stops the boot, in either role', async () => {
  const old = await disguised(sharedRedisUrl(), /redis_version:\d/, 'redis_version:6');
  await expect(startReplica(deployment({ url: old }))).rejects.toThrow(
    /state Redis is version 6.*Redis 7 or/,
  );
  await expect(startReplica(deployment({ cacheUrl: old }))).rejects.toThrow('cache Redis is version 6');
});

it('a Redis whose restarts cannot be seen stops the boot', async () => {
  const url = await disguised(sharedRedisUrl(), /run_id/, 'hidden');
  await expect(startReplica(deployment({ url }))).rejects.toThrow('state Redis has no run_id');
});

it('a proxy that changes servers under an open connection costs the cache its entries', async () => {
  let runId = 'a';
  const url = await disguised(sharedRedisUrl(), /(?<=run_id:)\w/, () => runId);
  const { cache } = await startReplica(deployment({ url }));
  let loads = 0;
  const read = () => cache.getOrLoad('price', () => ++loads, { ttl: '1h' });
  expect([await read(), await read()]).toEqual([1, 1]);

  runId = 'b';
  // Once it is trusted again, it keeps a value, and not the one from before.
  await eventually(async () => {
    const value = await read();
    expect([value > 1, await read()]).toEqual([true, value]);
  });
});

it('a Postgres too old stops the boot', async () => {
  // A row of one column, two digits long.
  // oxlint-disable-next-line no-control-regex
  const old = await disguised(await createDatabase(), /(?<=D\0\0\0\f\0\x01\0\0\0\x02)\d\d/, '14');
  await expect(startService({ DATABASE_URL: old })).rejects.toThrow('Postgres 14. Upgrade it to Postgres 15');
});
