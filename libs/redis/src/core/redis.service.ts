import type { OnApplicationShutdown } from '@nestjs/common';
import type { RedisAddress } from './address.js';
import { RedisConnection } from './connection.js';
import { toMs, type Duration } from './duration.js';
import { Keyspace } from './keys.js';
import { replicasOf } from './replicas.js';

export interface ConnectionOptions {
  /** The `state` Redis, which must never evict: limits, locks, queues, indexes, the invalidation bus. */
  url: RedisAddress;
  /** The `cache` Redis, which may evict. Default: the same server. */
  cacheUrl?: RedisAddress | undefined;
  /** Starts every key and channel, so that several services can share a Redis. Default: `app`. */
  namespace?: string | undefined;
  /** How long a call waits for Redis. Default: `'500ms'`. */
  timeout?: Duration | undefined;
}

/** The application's Redis connections, one per role, and its namespace. */
export class RedisService implements OnApplicationShutdown {
  readonly namespace: string;
  readonly state: RedisConnection;
  readonly cache: RedisConnection;
  /** One or two: both roles share a connection when they share a server. */
  readonly connections: readonly RedisConnection[];
  readonly #connectReplicas: (() => RedisConnection) | undefined;
  #replicas: RedisConnection | undefined;
  readonly #lastSteps: (() => Promise<void>)[] = [];

  constructor({ url, cacheUrl = url, namespace, timeout = '500ms' }: ConnectionOptions) {
    // First, so that a bad cacheUrl leaves no connection open.
    const replicas = replicasOf(cacheUrl);
    this.namespace = namespace || 'app';
    this.state = new RedisConnection('state', url, toMs(timeout));
    this.cache = cacheUrl === url ? this.state : new RedisConnection('cache', cacheUrl, toMs(timeout));
    this.connections = [...new Set([this.state, this.cache])];
    if (replicas) this.#connectReplicas = () => new RedisConnection('replicas', replicas, toMs(timeout));
  }

  /** Resolves even when Redis is down: every capability has an answer for that. Rejects for a server too old. */
  static async connect(options: ConnectionOptions): Promise<RedisService> {
    const redis = new RedisService(options);
    try {
      await Promise.all(redis.connections.map((connection) => connection.firstAttempt()));
      return redis;
    } catch (error) {
      await redis.onApplicationShutdown();
      throw error;
    }
  }

  get isUp(): boolean {
    return this.state.isUp && this.cache.isUp;
  }

  /**
   * The replicas of the `cache` Redis, if it has any that answer. The first call starts to connect, behind a
   * breaker of their own.
   */
  cacheReplicas(): RedisConnection | undefined {
    if (this.cache.isUp) this.#replicas ??= this.#connectReplicas?.();
    return this.#replicas?.isUp ? this.#replicas : undefined;
  }

  keyspace(kind: string): Keyspace {
    return new Keyspace(this.namespace, kind);
  }

  /** Runs a step at shutdown, after the last request and before the connections close. */
  beforeClose(step: () => Promise<void>): void {
    this.#lastSteps.push(step);
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.allSettled(this.#lastSteps.map((step) => step()));
    await Promise.all(this.connections.map((connection) => connection.close()));
    await this.#replicas?.close();
  }
}
