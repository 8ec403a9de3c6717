import { RateLimitService, type RedisModuleOptions } from '@hotshelf/redis';
import { describe, expect, it, vi } from 'vitest';
import { startRedis } from '../support/redis.js';
import { startProcess } from './processes/start-process.js';
import { deployment, eventually, inspect, startReplica } from './support.js';

const ALGORITHMS = ['fixed-window', 'sliding-log', 'token-bucket'] as const;
const rule = { name: 'api', key: 'client', limit: 3, window: '1h' } as const;

async function start(options: RedisModuleOptions = deployment()) {
  const { app, redis } = await startReplica(options);
  const limiter = app.get(RateLimitService);
  const allowedOf = async (count: number, request: Parameters<RateLimitService['consume']>[0]) => {
    const results = await Promise.all(Array.from({ length: count }, () => limiter.consume(request)));
    return results.filter(({ allowed }) => allowed).length;
  };
  return { limiter, redis, allowedOf, keys: () => inspect().keys(`${redis.namespace}:limit:*`) };
}

it('across two processes, 1,000 concurrent requests at a limit of 100 admit exactly 100', async () => {
  const shop = deployment({ timeout: '5s' });
  const processes = await Promise.all([1, 2].map(() => startProcess('rate-limit-jobs.mjs', shop)));
  for (const algorithm of ALGORITHMS) {
    const request = { ...rule, algorithm, limit: 100, window: '1d' };
    const [first, second] = await Promise.all(
      processes.map(({ run }) => run('countAllowed', { request, count: 500 })),
    );
    expect([algorithm, first + second]).toEqual([algorithm, 100]);
  }
});

describe.each(ALGORITHMS)('a %s', (algorithm) => {
  it('leaves no key behind once it has reset, and admits the client again', async () => {
    const { limiter, allowedOf, keys } = await start();
    const request = { ...rule, algorithm, window: '1s' } as const;
    expect(await allowedOf(10, request)).toBe(3);
    const [key, ...others] = await keys();
    expect(others).toEqual([]);
    const client = inspect();
    expect(await client.pttl(key!)).toSatisfy((ms: number) => ms > 0 && ms <= 1000);
    await eventually(async () => expect(await client.exists(key!)).toBe(0));
    expect(await limiter.consume(request)).toMatchObject({ allowed: true, remaining: 2 });
  });

  it('charges nothing for a refusal, however large', async () => {
    const { limiter, keys } = await start();
    const ask = async (cost: number) =>
      (await limiter.consume({ ...rule, algorithm, limit: 10, cost })).allowed;
    expect([await ask(1_000_000), await keys()]).toEqual([false, []]);
    expect([await ask(8), await ask(5), await ask(1_000_000), await ask(2), await ask(1)]).toEqual([
      true,
      false,
      false,
      true,
      false,
    ]);
    expect(await inspect().pttl((await keys())[0]!)).toSatisfy((ms: number) => ms > 0 && ms <= 3_600_000);
  });

  it('keeps its count through a change of plan, and forgets it on reset', async () => {
    const { limiter, allowedOf } = await start();
    expect(await allowedOf(5, { ...rule, algorithm })).toBe(3);
    expect(await allowedOf(5, { ...rule, algorithm, limit: 5 })).toBe(2);
    expect(await limiter.consume({ ...rule, algorithm, limit: 0 })).toMatchObject({
      allowed: false,
      remaining: 0,
    });
    expect(await limiter.consume({ ...rule, algorithm })).toMatchObject({ allowed: false, remaining: 0 });
    await limiter.reset({ ...rule, algorithm });
    expect(await allowedOf(5, { ...rule, algorithm })).toBe(3);
  });

  it.each(['up', 'down'])('lets a cost of 0 pass an overspent limit, with Redis %s', async (state) => {
    const server = await startRedis();
    const { limiter, allowedOf } = await start({ url: server.url });
    if (state === 'down') await server.stop();
    expect(await allowedOf(3, { ...rule, algorithm })).toBe(3);
    expect(
      await limiter.consume({ ...rule, algorithm, limit: 1, cost: 0, whenRedisDown: 'refuse' }),
    ).toMatchObject({ allowed: true, remaining: 0 });
  });

  it.each(['up', 'down'])('adds up two charges to one counter, with Redis %s', async (state) => {
    const server = await startRedis();
    const { allowedOf } = await start({ url: server.url });
    if (state === 'down') await server.stop();
    const request = { ...rule, algorithm };
    expect([await allowedOf(3, [request, request]), await allowedOf(3, request)]).toEqual([1, 1]);
  });

  it('limits within the process while Redis is down', async () => {
    const server = await startRedis();
    const { limiter, allowedOf } = await start({ url: server.url });
    await server.stop();
    expect(
      await allowedOf(10, [
        { ...rule, algorithm },
        { ...rule, key: 'other', limit: 5 },
      ]),
    ).toBe(3);
    expect(await limiter.peek({ ...rule, key: 'other', limit: 5 })).toMatchObject({
      allowed: true,
      remaining: 2,
    });
  });
});

it('limits in different slots of a Cluster are given back after a refusal', async () => {
  const { limiter, redis, allowedOf } = await start();
  vi.spyOn(redis.state, 'slotOf').mockImplementation((key) => Number(key.includes('email')));
  const address = { ...rule, key: 'address', limit: 50 };
  expect(await allowedOf(20, [address, { ...rule, key: 'email' }])).toBe(3);
  expect(await limiter.peek(address)).toMatchObject({ remaining: 47 });
});

it('long and odd identities are counted apart, under short keys', async () => {
  const { allowedOf, keys } = await start();
  const identities = ['', 'a}|api', '{a}', 'a', '\ud800', '\udc00', 'x'.repeat(1e6), `${'x'.repeat(1e6)}y`];
  for (const key of identities) expect(await allowedOf(4, { ...rule, key })).toBe(3);
  expect((await keys()).filter((key) => key.length < 100)).toHaveLength(identities.length);
});

it('a flood that was refused does not reach Redis, but a cheaper request does', async () => {
  const { limiter, redis, allowedOf } = await start();
  const costly = { ...rule, cost: 2 };
  expect(await allowedOf(2, costly)).toBe(1);
  const calls = vi.spyOn(redis.state, 'runNow');
  expect(await allowedOf(100, costly)).toBe(0);
  expect(calls).not.toHaveBeenCalled();
  expect(await limiter.consume(rule)).toMatchObject({ allowed: true, remaining: 0 });
});

it.each([
  [{ limit: 10_001 }, "use algorithm: 'token-bucket'"],
  [{ limit: 1.5 }, 'limit must be a whole number'],
  [{ cost: -1 }, 'cost must be a whole number'],
  [{ burst: 5 }, "needs algorithm: 'token-bucket'"],
  [{ algorithm: 'leaky' }, 'unknown algorithm'],
  [{ window: 60 }, 'is not a duration'],
  [{ key: undefined }, 'must be a string'],
])('%j is refused by name', async (terms, message) => {
  const { limiter } = await start();
  await expect(limiter.consume({ ...rule, ...terms } as never)).rejects.toThrow(message);
});
