import calculateSlot from 'cluster-key-slot';
import { Cluster, Redis, type ClusterNode, type ClusterOptions, type RedisOptions } from 'ioredis';
import { HotshelfError } from './errors.js';

export type RedisClient = Redis | Cluster;

/**
 * Where a Redis is: a `redis://` or `rediss://` URL, ioredis options (`sentinels` and `name` for Sentinel),
 * or the seed nodes of a Cluster.
 */
export type RedisAddress = string | RedisOptions | (ClusterOptions & { cluster: ClusterNode[] });

const SLOTS_REFRESH_MS = 1000;
const RECONNECT_DELAY_MS = 100;
const reconnectDelay = (): number => RECONNECT_DELAY_MS;

/** A command that fails is never sent again, nor kept for later: an increment must not count twice. */
const AT_MOST_ONCE = {
  maxRetriesPerRequest: 0,
  autoResendUnfulfilledCommands: false,
  autoResubscribe: false,
  connectTimeout: 2000,
  disconnectTimeout: 0,
} satisfies RedisOptions;

export function createClient(address: RedisAddress): RedisClient {
  const options = { ...AT_MOST_ONCE, enableOfflineQueue: false, retryStrategy: reconnectDelay };
  if (typeof address === 'string' && /^rediss?:\/\//.test(address)) return new Redis(address, options);
  if (typeof address !== 'object') {
    throw new HotshelfError('INVALID_OPTION', 'The Redis url must start with redis:// or rediss://.');
  }
  if (address.keyPrefix) {
    throw new HotshelfError(
      'INVALID_OPTION',
      'keyPrefix misses channels and breaks BullMQ. Use namespace instead.',
    );
  }
  if (!('cluster' in address)) {
    return new Redis({ failoverDetector: true, ...address, ...options, replyMapping: 'legacy' });
  }
  const { cluster, redisOptions, ...clusterOptions } = address;
  return new Cluster(cluster, {
    // Otherwise only a process that is redirected learns of a failover.
    slotsRefreshInterval: SLOTS_REFRESH_MS,
    ...clusterOptions,
    enableOfflineQueue: false,
    retryDelayOnFailover: 0,
    clusterRetryStrategy: reconnectDelay,
    redisOptions: { ...redisOptions, ...AT_MOST_ONCE, replyMapping: 'legacy' },
  });
}

export function mastersOf(client: RedisClient): Redis[] {
  return client instanceof Cluster ? client.nodes('master') : [client];
}

export function addressOf({ options }: Redis): string {
  return `${options.host}:${options.port}`;
}

/** A new connection to the master that holds `key`. It does not reconnect: its owner opens another. */
export function dedicatedClient(client: RedisClient, key: string): Redis {
  const master =
    client instanceof Cluster
      ? mastersOf(client).find((node) => addressOf(node) === client.slots[calculateSlot(key)]?.[0])
      : client;
  if (!master) throw new HotshelfError('REDIS_UNAVAILABLE', `No master of the Cluster serves ${key}.`);
  return master
    .duplicate({ enableOfflineQueue: true, lazyConnect: false, retryStrategy: () => null })
    .on('error', () => {}); // Its commands reject with the same error.
}
