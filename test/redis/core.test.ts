import { Keyspace, RedisService, script, toMs } from '@hotshelf/redis';
import calculateSlot from 'cluster-key-slot';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { startProxy } from '../support/proxy.js';
import { startRedis } from '../support/redis.js';
import { deployment, eventually, inspect, startReplica } from './support.js';

const add = script({ counter: 'key', amounts: 'numbers' }).returning<number>(`
  local total = 0
  for _, amount in ipairs(amounts) do total = total + amount end
  return redis.call('INCRBY', counter, total)
`);

const unavailable = { code: 'REDIS_UNAVAILABLE' };

describe('keys', () => {
  const unit = fc.constantFrom(
    'a',
    ':',
    '|',
    '{',
    '}',
    '%',
    '#',
    '7',
    'c',
    '\0',
    '\ud800',
    '\udc00',
    'é',
    'a'.repeat(99),
  );
  const text = fc.string({ unit, maxLength: 3 });
  const name = fc.record({ namespace: text, parts: fc.array(text, { minLength: 1, maxLength: 2 }) });

  it('never collide, whatever text they are made of', () => {
    const names = new Map<string, string>();
    fc.assert(
      fc.property(name, ({ namespace, parts }) => {
        const bytes = Buffer.from(new Keyspace(namespace, 'kind').key(parts[0]!, ...parts.slice(1))).toString(
          'hex',
        );
        const source = JSON.stringify([namespace, parts]);
        expect(names.get(bytes) ?? source).toBe(source);
        names.set(bytes, source);
      }),
      { seed: 1, numRuns: 20_000 },
    );
  });

  it('of one group share a slot that no text can move', () => {
    fc.assert(
      fc.property(text, text, text, (namespace, group, part) => {
        const keys = new Keyspace(namespace, 'kind');
        expect(calculateSlot(keys.grouped(group, part))).toBe(calculateSlot(keys.grouped(group)));
        expect(keys.key(part)).not.toMatch(/[{}]/);
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  it('stay short', () => {
    expect(new Keyspace('shop', 'kind').key('x'.repeat(1e6))).toHaveLength(54);
  });
});

describe('options', () => {
  it('take durations with a unit and nothing else', () => {
    expect((['250ms', '1.5s', '5m', '2h', '7d'] as const).map(toMs)).toEqual([250, 1500, 3e5, 72e5, 6048e5]);
    for (const bad of [5000, '5', '0s', '-1s', '5 minutes', undefined]) {
      expect(() => toMs(bad as never)).toThrow('is not a duration');
    }
  });

  it('refuse keyPrefix and a url that is none', () => {
    expect(() => new RedisService({ url: { keyPrefix: 'x:' } })).toThrow('Use namespace instead');
    expect(() => new RedisService({ url: undefined as never })).toThrow('must start with redis://');
  });
});

describe('scripts', () => {
  it('of one turn run as one command, each with its own reply or error', async () => {
    const server = await startRedis();
    const { redis } = await startReplica(deployment({ url: server.url }));
    const client = inspect(server.url);
    await client.set('text', 'not a number');
    const monitor = await client.monitor();
    const batches: string[][] = [];
    monitor.on(
      'monitor',
      (_time, args: string[]) => args.includes('text') && args.includes('n') && batches.push(args),
    );

    const results = await Promise.allSettled([
      redis.state.run(add, { counter: 'n', amounts: [1, 2] }),
      redis.state.run(add, { counter: 'text', amounts: [] }),
      redis.state.run(add, { counter: 'n', amounts: [4] }),
    ]);

    expect(results).toMatchObject([{ value: 3 }, { reason: { code: 'REDIS_REFUSED' } }, { value: 7 }]);
    await eventually(() => expect(batches).toHaveLength(1));
    monitor.disconnect();
  });

  it('run after the server has forgotten them', async () => {
    const server = await startRedis();
    const { redis } = await startReplica(deployment({ url: server.url }));
    await redis.state.run(add, { counter: 'n', amounts: [1] });
    await inspect(server.url).script('FLUSH');
    expect(await redis.state.run(add, { counter: 'n', amounts: [1] })).toBe(2);
  });
});

describe('a connection', () => {
  it('boots without Redis, and never sends a failed command later', async () => {
    const server = await startRedis();
    await server.stop();
    const { redis } = await startReplica(deployment({ url: server.url }));
    await expect(redis.state.run(add, { counter: 'n', amounts: [1] })).rejects.toMatchObject(unavailable);
    await server.start();
    await eventually(() => redis.state.ping());
    expect(await redis.state.get(['n'])).toEqual([null]);
  });

  it('does not repeat a command whose reply was lost', async () => {
    const proxy = await startProxy(await startRedis());
    const { redis } = await startReplica(deployment({ url: proxy.url }));
    void proxy.cutBeforeReply(/visits/);
    await expect(redis.state.run(add, { counter: 'visits', amounts: [1] })).rejects.toMatchObject(
      unavailable,
    );
    await eventually(() => redis.state.ping());
    expect(await redis.state.get(['visits'])).toEqual(['1']);
  });

  it('gives up on a frozen server, then fails at once until it answers again', async () => {
    const server = await startRedis();
    const { redis } = await startReplica(deployment({ url: server.url }));
    await server.freeze();
    await expect(redis.state.ping()).rejects.toThrow('no reply in 500 ms');
    const nextTurn = new Promise((resolve) => setImmediate(resolve, 'waited'));
    await expect(Promise.race([redis.state.ping(), nextTurn])).rejects.toMatchObject(unavailable);
    await server.thaw();
    await eventually(() => expect(redis.state.isUp).toBe(true));
  });

  it('does not mistake a pause of its own process for an outage', async () => {
    const { redis } = await startReplica();
    const reply = redis.state.ping();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700);
    await expect(reply).resolves.toBeUndefined();
  });

  it('recovers from a handshake whose packets were dropped', async () => {
    const proxy = await startProxy(await startRedis());
    const fault = proxy.drop();
    const { redis } = await startReplica(deployment({ url: proxy.url }));
    expect(redis.state.isUp).toBe(false);
    fault.release();
    await eventually(() => expect(redis.state.isUp).toBe(true));
  });

  it('finishes its work at shutdown and leaves no client behind', async () => {
    const server = await startRedis();
    const { app, redis } = await startReplica(deployment({ url: server.url }));
    const reply = redis.state.run(add, { counter: 'n', amounts: [1] });
    await app.close();
    expect(await reply).toBe(1);
    const client = inspect(server.url);
    await eventually(async () => expect(await client.info('clients')).toContain('connected_clients:1\r'));
  });
});
