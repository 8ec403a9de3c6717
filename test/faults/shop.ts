import { Logger } from '@nestjs/common';
import { RedisService } from '@hotshelf/redis';
import { expect, onTestFailed, vi } from 'vitest';
import { afterFile } from '../support/cleanup.js';
import { uniqueName } from '../support/scratch.js';
import { type Service, startService } from '../support/service.js';
import {
  expectDropsInFeed,
  expectIndexesToMatch,
  expectNoWriteLost,
  expectStorefrontToMatch,
} from './checks.js';
import { Load, PATIENCE } from './load.js';
import { Model } from './model.js';

export const eventually = <T>(check: () => T | Promise<T>) =>
  vi.waitFor(check, { ...PATIENCE, interval: 200 });

/** Two replicas of the built service with a small catalog, until the test file ends. */
export async function openShop(env: Record<string, string>, secondEnv: Record<string, string> = {}) {
  const first = await startService({ RATE_LIMIT_PER_MINUTE: '100000000', LOG_LEVEL: 'warn', ...env });
  const replicas = new Set([first, await first.replica(secondEnv)]);
  Logger.overrideLogger(false);
  const redis = await RedisService.connect({
    url: first.env.REDIS_URL,
    cacheUrl: env.REDIS_CACHE_URL,
    namespace: first.env.REDIS_NAMESPACE,
  });
  afterFile(() => redis.onApplicationShutdown());
  const model = new Model();
  const load = new Load(model, replicas);
  await load.fillShop();

  /** Resolves once every replica uses the cache, which is when an old price could come back. */
  async function recovered(those: Iterable<Service> = replicas) {
    for (const { request } of those) {
      await eventually(async () => {
        const handle = uniqueName('probe');
        expect((await request('GET', `/v1/products/${handle}`)).status).toBe(404);
        const key = redis.keyspace('cache').key(`product:${handle}`);
        expect(await redis.cache.get([key]), 'the cache is in use').not.toEqual([null]);
      });
    }
  }

  async function check() {
    expect(load.mishaps.splice(0).slice(0, 5), 'what clients met').toEqual([]);
    await expectNoWriteLost(first, model);
    await eventually(async () => {
      expect(
        await first.sql('SELECT id FROM outbox UNION ALL SELECT id FROM outbox_dead LIMIT 5'),
        'unhandled events',
      ).toEqual([]);
      await expectIndexesToMatch(first, redis);
      await expectDropsInFeed(model, redis);
    });
    for (const replica of replicas) await expectStorefrontToMatch(replica);
  }

  await recovered();
  await check();
  return {
    load,
    redis,
    recovered,
    databaseUrl: first.env.DATABASE_URL,
    /** Those that the load is sent to. */
    replicas,
    /** Resolves once every event so far has been handled, and has left the outbox. */
    async handled() {
      const [{ last }] = await first.sql('SELECT max(id) AS last FROM outbox');
      await eventually(async () =>
        expect(await first.sql('SELECT id FROM outbox WHERE id <= $1', [last])).toEqual([]),
      );
    },
    /** Starts a replica, and sends it load once it is ready. */
    async addReplica() {
      const replica = await first.replica();
      await eventually(async () => expect(await readiness(replica)).toBe(200));
      replicas.add(replica);
    },
    /** Runs `fault` under load, lets the shop recover by itself, and checks every promise. */
    async expectToSurvive(fault: () => Promise<unknown>, { redisLosesData = false } = {}) {
      onTestFailed(() => replicas.forEach(({ url, logs }) => console.log(url, logs().slice(-5000))));
      load.start();
      try {
        await load.advance();
        await fault();
        await recovered();
        if (redisLosesData)
          for (const product of model.products.values()) product.sentBeforeLoss = product.sent;
        await load.advance();
      } finally {
        await load.stop();
      }
      await check();
    },
  };
}

export const readiness = async ({ request }: Service) => (await request('GET', '/health/ready')).status;
