import calculateSlot from 'cluster-key-slot';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { optionsOf, type RedisAddress } from './address.js';
import { HotshelfError } from './errors.js';

export type RedisClient = Redis | Cluster;

const SLOTS_REFRESH_MS = 1000;
/** ioredis tries 16 times, which must fit within a call's deadline. */
const SLOT_MOVING_RETRY_MS = 15;
const SENTINEL_TIMEOUT_MS = 1000;

/**
 * A plain ioredis client for any address, with no deadline or breaker: for libraries that bring their own, such
 * as BullMQ. `behaviour` means the same on every topology. The caller closes the client.
 */
export function createRedisClient(address: RedisAddress, behaviour: RedisOptions = {}): RedisClient {
  const options = optionsOf(address);
  if (options.keyPrefix) {
    throw new HotshelfError(
      'INVALID_OPTION',
      'keyPrefix misses channels and breaks BullMQ. Use namespace instead.',
    );
  }
  if (!('cluster' in options)) {
    const client = new Redis({
      failoverDetector: true,
      // Otherwise one frozen sentinel keeps the others from being asked.
      sentinelCommandTimeout: SENTINEL_TIMEOUT_MS,
      ...options,
      ...behaviour,
      replyMapping: 'legacy',
    });
    return keptToItsDatabase(client);
  }
  const { cluster, redisOptions, ...clusterOptions } = options;
  const { enableOfflineQueue = true, retryStrategy, ...nodeBehaviour } = behaviour;
  const client = new Cluster(cluster, {
    // Otherwise only a process that is redirected learns of a failover.
    slotsRefreshInterval: SLOTS_REFRESH_MS,
    retryDelayOnTryAgain: SLOT_MOVING_RETRY_MS,
    ...clusterOptions,
    enableOfflineQueue,
    ...(behaviour.autoResendUnfulfilledCommands === false && { retryDelayOnFailover: 0 }),
    ...(retryStrategy && { clusterRetryStrategy: retryStrategy }),
    redisOptions: { ...redisOptions, ...nodeBehaviour, replyMapping: 'legacy' },
  });
  // ioredis connects to a node at its first command, and without an offline queue refuses the next ones meanwhile.
  const connectToMasters = (): void => {
    if (client.status !== 'ready') return;
    for (const master of client.nodes('master'))
      if (master.status === 'wait') master.connect().catch(() => {});
  };
  return enableOfflineQueue ? client : client.on('ready', connectToMasters).on('refresh', connectToMasters);
}

/** When the server refuses the database's number, ioredis would go on in database 0, which may be another's. */
function keptToItsDatabase(client: Redis): Redis {
  if (!client.options.db) return client;
  return client.on('error', ({ command }: Error & { command?: { name: string } }) => {
    if (command?.name === 'select') client.disconnect(true);
  });
}

/** On Sentinel and on a Cluster, ioredis keeps no cause of a failure to connect but a server's reply. */
export function connectFailure(error: Error & { lastNodeError?: Error }): Error {
  if (error.lastNodeError?.name === 'ReplyError') return error.lastNodeError;
  if (!error.lastNodeError && !/^All sentinels.*Connection is closed/.test(error.message)) return error;
  return new Error(
    'none of its listed hosts answers. Check their addresses and, with TLS, their certificates',
  );
}

export function addressOf({ options }: Redis): string {
  return `${options.host}:${options.port}`;
}

/** A new connection to the master that holds `key`. It does not reconnect: its owner opens another. */
export function dedicatedClient(client: RedisClient, key: string): Redis {
  const master =
    client instanceof Cluster
      ? client.nodes().find((node) => addressOf(node) === client.slots[calculateSlot(key)]?.[0])
      : client;
  if (!master) throw new HotshelfError('REDIS_UNAVAILABLE', `No master of the Cluster serves ${key}.`);
  const own = master.duplicate({ enableOfflineQueue: true, lazyConnect: false, retryStrategy: () => null });
  return keptToItsDatabase(own).on('error', () => {}); // Its commands reject with the same error.
}
