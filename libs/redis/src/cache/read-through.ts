import { setTimeout as sleep } from 'node:timers/promises';
import type { RedisConnection } from '../core/connection.js';
import { cacheEvents } from './cache-events.js';
import type { Lookup } from './cache.types.js';
import { CachedValue } from './cached-value.js';
import type { CallContext } from './call-context.js';
import { newEntry, staleMs, type Entry, type Slot } from './entry.js';
import type { LoadLease, RedisTier } from './redis-tier.js';

/** After waiting this long for another process's load, this one loads for itself. */
const MAX_WAIT_MS = 10_000;
const FIRST_POLL_MS = 2;
const SLOWEST_POLL_MS = 50;

/** Gets a value from Redis or else from its loader, so that one process at a time loads a key. */
export class ReadThrough {
  readonly #refreshing = new Set<string>();

  constructor(
    private readonly tier: RedisTier,
    private readonly context: CallContext,
    private readonly now: () => number,
  ) {}

  async fetch(lookup: Lookup): Promise<Entry> {
    let lease: LoadLease | undefined;
    try {
      for (let waitedMs = 0; waitedMs < MAX_WAIT_MS;) {
        const sighting = await this.tier.read(lookup);
        const hit = sighting.slot && this.#serve(sighting.slot, lookup);
        if (hit) return hit;
        if (!this.#isLeased(sighting.slot)) lease = await this.tier.claim(sighting, lookup.options);
        if (lease) break;

        lookup.onWait?.();
        const pollMs = Math.min(FIRST_POLL_MS + Math.floor(waitedMs / 4), SLOWEST_POLL_MS);
        await sleep(pollMs);
        waitedMs += pollMs;
      }
    } catch (error) {
      reportRedisError(lookup, error);
    }
    return this.loadMissing(lookup, lease);
  }

  /** What a replica has, unless it is due for a refresh. It may have been invalidated since. */
  async peek(lookup: Lookup, replicas: RedisConnection): Promise<Entry | undefined> {
    try {
      const { slot } = await this.tier.read(lookup, replicas);
      return slot && this.now() < slot.refreshAt ? this.#serve(slot, lookup) : undefined;
    } catch (error) {
      reportRedisError(lookup, error);
      return undefined;
    }
  }

  /** Without a lease, the value does not go to Redis. */
  loadMissing(lookup: Lookup, lease?: LoadLease): Promise<Entry> {
    if (cacheEvents.hasSubscribers) cacheEvents.publish({ type: 'miss', key: lookup.key });
    return this.#load(lookup, lease);
  }

  /** Reloads an entry that is about to expire. Resolves to whether Redis now holds a newer one. */
  async refresh(lookup: Lookup): Promise<boolean> {
    if (this.#refreshing.has(lookup.key)) return false;
    this.#refreshing.add(lookup.key);
    try {
      const sighting = await this.tier.read(lookup);
      if (this.#isLeased(sighting.slot)) return false;
      if (sighting.slot && this.now() < sighting.slot.refreshAt) return true;
      const lease = await this.tier.claim(sighting, lookup.options);
      return lease !== undefined && (await this.#load(lookup, lease).then(Boolean, () => false));
    } catch (error) {
      reportRedisError(lookup, error);
      return false;
    } finally {
      this.#refreshing.delete(lookup.key);
    }
  }

  #serve(slot: Slot, lookup: Lookup): Entry | undefined {
    const now = this.now();
    const value =
      now < slot.expiresAt + staleMs(lookup.options) && CachedValue.decode(slot.payload, lookup.classes);
    if (!value) return undefined;
    if (now >= slot.refreshAt && !this.#isLeased(slot)) void this.refresh(lookup);
    if (cacheEvents.hasSubscribers) cacheEvents.publish({ type: 'hit', key: lookup.key, tier: 'redis' });
    return { value, refreshAt: slot.refreshAt, expiresAt: slot.expiresAt };
  }

  #isLeased(slot: Slot | undefined): boolean {
    return slot !== undefined && slot.leasedUntil > this.now();
  }

  async #load(lookup: Lookup, lease: LoadLease | undefined): Promise<Entry> {
    const { key, options, classes } = lookup;
    const startedAt = this.now();
    let entry: Entry;
    try {
      const value = await this.context.enter(lookup.load);
      entry = newEntry(
        CachedValue.encode(value, key, classes),
        value === null || value === undefined,
        options,
        this.now(),
      );
    } catch (error) {
      if (cacheEvents.hasSubscribers) cacheEvents.publish({ type: 'error', key, source: 'loader', error });
      if (lease) await this.tier.release(lease).catch((cause: unknown) => reportRedisError(lookup, cause));
      throw error;
    }
    if (cacheEvents.hasSubscribers)
      cacheEvents.publish({ type: 'load', key, durationMs: this.now() - startedAt });
    if (lease) await this.tier.fill(lease, entry).catch((error: unknown) => reportRedisError(lookup, error));
    return entry;
  }
}

/** A read never fails because of Redis, so this is the only trace that such an error leaves. */
function reportRedisError({ key }: Lookup, error: unknown): void {
  if (cacheEvents.hasSubscribers) cacheEvents.publish({ type: 'error', key, source: 'redis', error });
}
