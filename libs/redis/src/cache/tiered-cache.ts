import { performance } from 'node:perf_hooks';
import { requireInteger } from '../core/errors.js';
import type { RedisService } from '../core/redis.service.js';
import { Bus } from './bus.js';
import { cacheEvents } from './cache-events.js';
import type { CacheModuleOptions, Invalidation, Lookup } from './cache.types.js';
import { CallContext } from './call-context.js';
import { Copies } from './copies.js';
import { checkOptions, type Entry } from './entry.js';
import { Flights, STUCK_LOAD_MS } from './flights.js';
import { InvalidationQueue } from './invalidation-queue.js';
import { MemoryTier, type MemoryEntry } from './memory-tier.js';
import { coversTags } from './names.js';
import { EVERYTHING, ReadLease } from './read-lease.js';
import { ReadThrough } from './read-through.js';
import { RedisTier } from './redis-tier.js';
import { Trust } from './trust.js';

const DEFAULT_MEMORY_BYTES = 64 * 1024 * 1024;
const UPKEEP_MS = 250;
const EXPIRY_SWEEP_MS = 10_000;

/**
 * Memory, then Redis, then the loader, under one promise: a read that starts after an invalidation has
 * returned never gets the old value, on any replica.
 */
export class TieredCache {
  readonly context = new CallContext();
  readonly #memory: MemoryTier;
  readonly #lease: ReadLease;
  readonly #readThrough: ReadThrough;
  readonly #copies: Copies;
  readonly #trust: Trust;
  readonly #flights: Flights;
  readonly #owed: InvalidationQueue;
  /** The servers that this process last trusted. */
  #incarnations: string | undefined;

  private constructor(
    readonly redis: RedisService,
    readonly options: CacheModuleOptions,
  ) {
    const bus = new Bus(redis);
    this.#lease = new ReadLease(bus, this.#drop);
    const tier = new RedisTier(redis, this.#lease.now);
    this.#memory = new MemoryTier(
      requireInteger('cache.memoryBytes', options.memoryBytes ?? DEFAULT_MEMORY_BYTES, 0),
    );
    this.#readThrough = new ReadThrough(tier, this.context, this.#lease.now);
    this.#copies = new Copies(redis, this.#lease, (lookup) => this.#readThrough.fetch(lookup));
    this.#trust = new Trust(
      redis,
      () => this.#dropIfServersChanged(tier),
      () => this.#drop(EVERYTHING),
    );
    this.#flights = new Flights({
      fetch: (lookup) => {
        if (!this.#trust.isTrusted) return this.#readThrough.loadMissing(lookup);
        return (lookup.options.copies ? this.#copies : this.#readThrough).fetch(lookup);
      },
      keep: (lookup, entry) => {
        if (!this.#trust.isTrusted) return;
        this.#memory.set(lookup.key, lookup.tags, entry);
        if (lookup.options.copies) this.#copies.note(lookup, entry);
      },
      isInformed: () => this.#trust.isTrusted && performance.now() < this.#lease.heldUntil,
    });
    this.#owed = new InvalidationQueue({
      isReachable: () => redis.isUp,
      // In this order: a copy dropped before the delete could be read from Redis again.
      send: async (invalidation) => {
        await tier.delete(invalidation);
        this.#drop(invalidation);
        await bus.broadcast(invalidation);
      },
      onFailing: (isFailing) => this.#trust.setOwing(isFailing),
    });

    const timers = [
      setInterval(() => this.#keepUp(tier), UPKEEP_MS).unref(),
      setInterval(() => this.#memory.dropExpired(this.#lease.now()), EXPIRY_SWEEP_MS).unref(),
    ];
    redis.beforeClose(async () => {
      timers.forEach(clearInterval);
      await this.#owed.stop();
      await this.#lease.stop();
    });
  }

  static async start(redis: RedisService, options: CacheModuleOptions = {}): Promise<TieredCache> {
    const cache = new TieredCache(redis, options);
    await Promise.all([cache.#lease.start(), cache.#trust.recover(0)]);
    return cache;
  }

  /** The value if it is in memory, and otherwise a promise of it. */
  read(lookup: Lookup): unknown {
    if (this.options.bypass || this.context.bypassesCache) return lookup.load();
    const { immutable } = lookup.options;
    const entry = this.#fromMemory(lookup);
    if (entry) return entry.value.read(immutable);
    checkOptions(lookup.options); // Before a lease is taken under them.
    const fetched =
      lookup.options.fromReplicas && !lookup.options.copies
        ? this.#fromReplicas(lookup)
        : this.#flights.share(lookup);
    return fetched.then(({ value }) => value.read(immutable));
  }

  /** Resolves to whether every replica confirmed it. */
  async invalidate(invalidation: Invalidation): Promise<boolean> {
    if (invalidation.keys.length + invalidation.tags.length === 0) return true;
    if (this.context.defer(invalidation)) return false;
    return this.send(invalidation);
  }

  /** Invalidates at once, even within a transaction. */
  send(invalidation: Invalidation): Promise<boolean> {
    this.#flights.drop(invalidation);
    return this.#owed.add(invalidation);
  }

  #fromMemory(lookup: Lookup): MemoryEntry | undefined {
    const entry = this.#memory.get(lookup.key);
    if (!entry || !coversTags(entry.tags, lookup.tags)) return undefined;
    const localNow = performance.now();
    const now = localNow + this.#lease.clockOffset;
    if (localNow >= this.#lease.heldUntil || now >= entry.expiresAt) return undefined;
    if (now >= entry.refreshAt) void this.#refresh(lookup, entry);
    if (cacheEvents.hasSubscribers) cacheEvents.publish({ type: 'hit', key: lookup.key, tier: 'memory' });
    return entry;
  }

  /** Outside the flights: a value that may lag must reach neither memory, where it would stay, nor another caller. */
  async #fromReplicas(lookup: Lookup): Promise<Entry> {
    const replicas = this.#trust.isTrusted && this.redis.cacheReplicas();
    return (replicas && (await this.#readThrough.peek(lookup, replicas))) || this.#flights.share(lookup);
  }

  /** The new value is not put in memory: the next read takes it from Redis, where a lease vouches for it. */
  async #refresh(lookup: Lookup, entry: MemoryEntry): Promise<void> {
    entry.refreshAt = entry.expiresAt;
    if (await this.#readThrough.refresh(lookup)) entry.expiresAt = 0;
  }

  /** In a failover, this process may have sent invalidations to the old master after others had moved to the new. */
  async #dropIfServersChanged(tier: RedisTier): Promise<void> {
    await tier.dropIfRestarted();
    const incarnations = (await Promise.all(this.redis.connections.map((one) => one.incarnation()))).join();
    if (incarnations !== (this.#incarnations ?? incarnations)) await this.send(EVERYTHING);
    this.#incarnations = incarnations;
  }

  readonly #drop = (invalidation: Invalidation): void => {
    this.#memory.drop(invalidation);
    this.#copies.drop(invalidation);
    this.#flights.drop(invalidation);
  };

  #keepUp(tier: RedisTier): void {
    tier.renewLeases(STUCK_LOAD_MS);
    this.context.restIfIdle();
  }
}
