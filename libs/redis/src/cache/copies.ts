import { createHash } from 'node:crypto';
import type { Keyspace } from '../core/keys.js';
import type { RedisService } from '../core/redis.service.js';
import { cacheEvents } from './cache-events.js';
import type { Invalidation, Lookup } from './cache.types.js';
import { CachedValue } from './cached-value.js';
import type { Entry } from './entry.js';
import { MemoryTier } from './memory-tier.js';
import { coversTags } from './names.js';
import type { ReadLease } from './read-lease.js';

/** Room for over a thousand hot keys. */
const DIGESTS_BYTES = 1024 * 1024;

/**
 * Copies of an entry under other keys. A process takes one only if it bears the digest that the process noted from
 * the entry itself, and that note is leased and dropped like any value in memory. So an invalidation voids every
 * copy without knowing of them, and reading one needs neither the entry's key nor a tag's.
 */
export class Copies {
  readonly #digests = new MemoryTier<{ payload: string }>(DIGESTS_BYTES);
  readonly #keys: Keyspace;

  constructor(
    private readonly redis: RedisService,
    private readonly lease: ReadLease,
    private readonly fetchOriginal: (lookup: Lookup) => Promise<Entry>,
  ) {
    this.#keys = redis.keyspace('cache');
  }

  /** Reads one copy at random. If that one is missing or of another value, reads the entry and mends the copy. */
  async fetch(lookup: Lookup): Promise<Entry> {
    const noted = this.#noted(lookup);
    if (!noted) return this.fetchOriginal(lookup);

    const { copies = 1, fromReplicas } = lookup.options;
    const key = this.#keys.key(lookup.key, String(Math.floor(Math.random() * copies)));
    const source = (fromReplicas && this.redis.cacheReplicas()) || this.redis.cache;
    const [text] = await source.get([key]).catch(() => []);
    const digest = noted.value.payload;
    const value = text?.startsWith(digest) && CachedValue.decode(text.slice(digest.length), lookup.classes);
    if (value) {
      if (cacheEvents.hasSubscribers) cacheEvents.publish({ type: 'hit', key: lookup.key, tier: 'redis' });
      return { value, refreshAt: noted.refreshAt, expiresAt: noted.expiresAt };
    }

    // Others may have moved on to a newer value.
    this.drop({ keys: [lookup.key], tags: [] });
    const entry = await this.fetchOriginal(lookup);
    await this.#write(key, entry).catch(() => {}); // The next reader of this copy tries again.
    return entry;
  }

  /** Receives an entry that no invalidation overtook while it was fetched. */
  note(lookup: Lookup, entry: Entry): void {
    if (this.#noted(lookup)) return;
    this.#digests.set(lookup.key, lookup.tags, { ...entry, value: { payload: digestOf(entry) } });
  }

  drop(invalidation: Invalidation): void {
    this.#digests.drop(invalidation);
  }

  /** Nothing once a refresh is due, which only a read of the entry itself starts. */
  #noted({ key, tags }: Lookup): Entry<{ payload: string }> | undefined {
    const noted = this.#digests.get(key);
    if (!noted || !coversTags(noted.tags, tags)) return undefined;
    const isLeased = performance.now() < this.lease.heldUntil;
    return isLeased && this.lease.now() < Math.min(noted.refreshAt, noted.expiresAt) ? noted : undefined;
  }

  async #write(key: string, entry: Entry): Promise<void> {
    const ttlMs = entry.expiresAt - this.lease.now();
    if (ttlMs <= 0) return;
    await this.redis.cache.call((client) =>
      client.set(key, digestOf(entry) + entry.value.payload, 'PX', ttlMs),
    );
  }
}

function digestOf({ value }: Entry): string {
  return createHash('sha256').update(value.payload).digest('base64url');
}
