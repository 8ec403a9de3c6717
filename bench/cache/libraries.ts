import KeyvRedis from '@keyv/redis';
import { BentoCache, bentostore } from 'bentocache';
import { memoryDriver } from 'bentocache/drivers/memory';
import { redisBusDriver, redisDriver } from 'bentocache/drivers/redis';
import { createCache } from 'cache-manager';
import { Cacheable, createKeyv as memoryKeyv } from 'cacheable';
import { Keyv } from 'keyv';
import { CacheService, Cached } from '../../libs/redis/src/index.js';
import { startHotshelf } from '../harness/hotshelf.js';
import { clusterNodes, peerClient } from '../harness/peer-client.js';

export interface Setup {
  redisUrl: string;
  /** Instances with the same prefix are replicas of one service. */
  prefix: string;
  /** In memory, either one object that callers share or a copy for each; in Redis; or shared and in Redis. */
  tiers: 'shared' | 'copied' | 'redis' | 'both';
}

/** The one call that every library has: this key's value, loaded if missing. */
export interface Cache {
  read(key: string, load: (key: string) => Promise<unknown>): Promise<unknown>;
  invalidate(key: string): Promise<unknown>;
  close(): Promise<unknown>;
}

const TTL_MS = 3_600_000;

// Hotshelf always keeps Redis and its invalidation protocol. For memory hits the peers drop both, as that
// is their fastest setting.
function hotshelf(api: 'decorator' | 'service'): (setup: Setup) => Promise<Cache> {
  return async ({ redisUrl, prefix, tiers }) => {
    const options = { ttl: '1h', immutable: tiers === 'shared' } as const;
    class Products {
      @Cached({ ...options, key: (key: string) => key })
      find(key: string, load: (key: string) => Promise<unknown>): Promise<unknown> {
        return load(key);
      }
    }
    const memory = tiers === 'redis' ? { memoryBytes: 0 } : {};
    const app = await startHotshelf({ url: redisUrl, namespace: prefix, cache: memory }, [Products]);
    const [cache, products] = [app.get(CacheService), app.get(Products)];
    return {
      read:
        api === 'decorator'
          ? (key, load) => products.find(key, load)
          : (key, load) => cache.getOrLoad(key, () => load(key), options),
      invalidate: (key) => cache.invalidate({ keys: [key] }),
      close: () => app.close(),
    };
  };
}

function bentocache(enableAutoPipelining: boolean): (setup: Setup) => Promise<Cache> {
  return async ({ redisUrl, prefix, tiers }) => {
    const store = bentostore();
    if (tiers !== 'redis')
      store.useL1Layer(memoryDriver({ maxItems: 100_000, serialize: tiers === 'copied' }));
    if (tiers === 'redis' || tiers === 'both') {
      store.useL2Layer(redisDriver({ connection: await peerClient(redisUrl, enableAutoPipelining) }));
    }
    if (tiers === 'both') {
      const { hostname: host, port } = new URL(redisUrl);
      store.useBus(redisBusDriver({ connection: { host, port: Number(port) } }));
    }
    const bento = new BentoCache({ default: 'store', stores: { store }, prefix, ttl: TTL_MS });
    const cache = bento.use('store');
    return {
      read: (key, load) => cache.getOrSet({ key, factory: () => load(key) }),
      invalidate: (key) => cache.delete({ key }),
      close: () => bento.disconnectAll(),
    };
  };
}

function keyvStores({ redisUrl, prefix, tiers }: Setup): Keyv[] {
  if (tiers === 'copied') return [new Keyv({ useKeyPrefix: false })];
  const shared = memoryKeyv({ useClone: false });
  if (tiers === 'shared') return [shared];
  const rootNodes = clusterNodes(redisUrl)?.map((socket) => ({ socket }));
  const store = new KeyvRedis(rootNodes ? { rootNodes } : redisUrl);
  const redis = new Keyv(store, { namespace: prefix, useKeyPrefix: false });
  return tiers === 'redis' ? [redis] : [shared, redis];
}

async function cacheManager(setup: Setup): Promise<Cache> {
  const cache = createCache({ stores: keyvStores(setup), ttl: TTL_MS });
  return {
    read: (key, load) => cache.wrap(key, () => load(key)),
    invalidate: (key) => cache.del(key),
    close: () => cache.disconnect(),
  };
}

async function cacheable(setup: Setup): Promise<Cache> {
  const [primary, secondary] = keyvStores(setup);
  const cache = new Cacheable({ primary, secondary, ttl: TTL_MS });
  return {
    read: (key, load) => cache.getOrSet(key, () => load(key)),
    invalidate: (key) => cache.delete(key),
    close: () => cache.disconnect(),
  };
}

export const LIBRARIES: Record<string, (setup: Setup) => Promise<Cache>> = {
  'Hotshelf, @Cached': hotshelf('decorator'),
  'Hotshelf, getOrLoad': hotshelf('service'),
  bentocache: bentocache(false),
  'bentocache, auto-pipelined': bentocache(true),
  'cache-manager': cacheManager,
  cacheable,
};
