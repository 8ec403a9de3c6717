import type { RedisConnection } from '../core/connection.js';
import { toMs } from '../core/duration.js';
import type { Keyspace } from '../core/keys.js';
import type { RedisService } from '../core/redis.service.js';
import { TOKEN_LENGTH, uniqueToken } from '../core/token.js';
import type { EntryOptions, Invalidation, Lookup } from './cache.types.js';
import { formatSlot, longestLifeMs, parseSlot, staleMs, type Entry, type Slot } from './entry.js';
import { dropIfServersChanged, keepTag, swapEntry } from './redis-tier.lua.js';

/** How soon after a loading process dies another takes over. */
const LOAD_LEASE_MS = 1500;
const RETRY_REFRESH_AFTER_MS = 1000;
const NO_VALUE = { refreshAt: 0, expiresAt: 0, payload: '' };

/** What one read found. */
export interface Sighting {
  /** The entry's key, then its tags' keys. */
  keys: string[];
  /** What a write must expect to find there. */
  token: string;
  /** The tags' tokens, unless one of them is missing. */
  stamp: string | undefined;
  /** Undefined when there is none, or when one of its tags was invalidated. */
  slot: Slot | undefined;
}

/** The right to fill one entry. Invalidating its key removes it, and invalidating a tag voids its stamp. */
export interface LoadLease {
  keys: string[];
  slot: Slot;
  options: EntryOptions;
  takenAt: number;
}

/** The entries in Redis, and the leases that keep a slow load from writing an old value back. */
export class RedisTier {
  readonly #redis: RedisConnection;
  readonly #entries: Keyspace;
  readonly #tags: Keyspace;
  readonly #own: Keyspace;
  /** A tag that every entry has. */
  readonly #everything: string;
  readonly #held = new Set<LoadLease>();

  constructor(
    redis: RedisService,
    private readonly now: () => number,
  ) {
    this.#redis = redis.cache;
    this.#entries = redis.keyspace('cache');
    this.#tags = redis.keyspace('tag');
    this.#own = redis.keyspace('cache-state');
    this.#everything = this.#own.grouped('all');
  }

  read({ key, tags }: Lookup, source = this.#redis): Promise<Sighting> {
    const keys = [this.#entries.key(key), this.#everything];
    for (const tag of tags.length > 1 ? tags.toSorted() : tags) keys.push(this.#tags.key(tag));
    return source.get(keys).then((values) => sightingOf(keys, values));
  }

  /** Takes the lease, leaving any value readable. Undefined when the entry changed since it was seen. */
  async claim({ keys, token, stamp, slot }: Sighting, options: EntryOptions): Promise<LoadLease | undefined> {
    if (stamp === undefined) {
      const everything = this.#keepTag(this.#everything, toMs('3650d'));
      stamp = (await Promise.all([everything, this.#keepTags(keys, options)])).flat().join('');
    } else if (keys.length > 2) {
      this.#keepTags(keys, options).catch(() => {}); // The claim below fails for the same reason.
    }
    const takenAt = this.now();
    const leased = {
      ...(slot ?? NO_VALUE),
      token: uniqueToken(),
      stamp,
      leasedUntil: takenAt + LOAD_LEASE_MS,
    };
    if (!(await this.#write(keys[0]!, token, leased, options))) return undefined;
    const lease = { keys, slot: leased, options, takenAt };
    this.#held.add(lease);
    return lease;
  }

  /** Stores the value, unless the lease is gone. */
  fill(lease: LoadLease, { value, refreshAt, expiresAt }: Entry): Promise<boolean> {
    return this.#end(lease, { refreshAt, expiresAt, payload: value.payload });
  }

  /** Lets another process load at once. */
  release(lease: LoadLease): Promise<boolean> {
    return this.#end(lease, { ...lease.slot, refreshAt: this.now() + RETRY_REFRESH_AFTER_MS });
  }

  /** Keeps the leases of running loads, but for those that have run so long that they must be stuck. */
  renewLeases(stuckAfterMs: number): void {
    const now = this.now();
    for (const lease of this.#held) {
      const { keys, slot, options, takenAt } = lease;
      if (now - takenAt > stuckAfterMs) {
        this.#held.delete(lease);
      } else if (slot.leasedUntil - now < LOAD_LEASE_MS * 0.75) {
        slot.leasedUntil = now + LOAD_LEASE_MS;
        void Promise.allSettled([
          this.#write(keys[0]!, slot.token, slot, options),
          this.#keepTags(keys, options),
        ]);
      }
    }
  }

  async delete({ keys, tags, everything }: Invalidation): Promise<void> {
    await this.#redis.unlink([
      ...keys.map((key) => this.#entries.key(key)),
      ...tags.map((tag) => this.#tags.key(tag)),
      ...(everything ? [this.#everything] : []),
    ]);
  }

  /** A server that restarted or took over may have gone back in time, to before an invalidation. */
  async dropIfRestarted(): Promise<void> {
    const incarnation = await this.#redis.incarnation();
    const note = this.#own.grouped('all', 'servers');
    await this.#redis.run(dropIfServersChanged, { everything: this.#everything, note, incarnation });
  }

  #end(lease: LoadLease, { refreshAt, expiresAt, payload }: typeof NO_VALUE): Promise<boolean> {
    this.#held.delete(lease);
    const slot = {
      token: uniqueToken(),
      stamp: lease.slot.stamp,
      leasedUntil: 0,
      refreshAt,
      expiresAt,
      payload,
    };
    return this.#write(lease.keys[0]!, lease.slot.token, slot, lease.options);
  }

  async #write(entry: string, expected: string, slot: Slot, options: EntryOptions): Promise<boolean> {
    const ttlMs = Math.max(slot.leasedUntil, slot.expiresAt + staleMs(options)) - this.now();
    const replacement = ttlMs > 0 ? formatSlot(slot) : '';
    return (await this.#redis.run(swapEntry, { entry, expected, replacement, ttlMs: String(ttlMs) })) === 1;
  }

  /** A tag outlives whatever can be filled under the lease being taken, and so needs no other bookkeeping. */
  #keepTags(keys: string[], options: EntryOptions): Promise<string[]> {
    return Promise.all(
      keys.slice(2).map((tag) => this.#keepTag(tag, LOAD_LEASE_MS + longestLifeMs(options))),
    );
  }

  #keepTag(tag: string, ttlMs: number): Promise<string> {
    return this.#redis.run(keepTag, { tag, fresh: uniqueToken(), ttlMs: String(ttlMs) });
  }
}

function sightingOf(keys: string[], values: (string | null)[]): Sighting {
  const text = values[0];
  const token = text ? text.slice(0, TOKEN_LENGTH) : '';
  let stamp = '';
  for (let index = 1; index < values.length; index++) {
    if (values[index] === null) return { keys, token, stamp: undefined, slot: undefined };
    stamp += values[index];
  }
  return { keys, token, stamp, slot: text ? parseSlot(text, token, stamp) : undefined };
}
