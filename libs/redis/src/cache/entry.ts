import { toMs } from '../core/duration.js';
import { TOKEN_LENGTH } from '../core/token.js';
import type { EntryOptions } from './cache.types.js';
import type { CachedValue } from './cached-value.js';

/** A value and its lifetime, in milliseconds on the clock that all replicas share (see `ReadLease.now`). */
export interface Entry {
  value: CachedValue;
  /** A read after this moment reloads the value in the background. */
  refreshAt: number;
  expiresAt: number;
}

const MAX_TTL_CUT = 0.2;
const DEFAULT_NULL_TTL_MS = 10_000;

/** Both moments are drawn at random, so that entries loaded together neither reload nor expire together. */
export function newEntry(value: CachedValue, isNull: boolean, options: EntryOptions, now: number): Entry {
  let ttlMs = toMs(options.ttl);
  if (isNull) ttlMs = options.nullTtl ? toMs(options.nullTtl) : Math.min(ttlMs, DEFAULT_NULL_TTL_MS);
  const lifeMs = ttlMs * (1 - MAX_TTL_CUT * Math.random());
  const refreshAfterMs = isNull ? lifeMs : lifeMs * (0.85 + 0.1 * Math.random());
  return { value, refreshAt: Math.floor(now + refreshAfterMs), expiresAt: Math.floor(now + lifeMs) };
}

/** What an entry's key holds in Redis: a value, a lease to load one, or both during a refresh. */
export interface Slot {
  /** Unique to each write. A write succeeds only if the token that its author saw is still there. */
  token: string;
  /** The tokens of the entry's tags, as they were before the load began. */
  stamp: string;
  leasedUntil: number;
  refreshAt: number;
  expiresAt: number;
  /** Empty while the first load runs. */
  payload: string;
}

export function formatSlot({ token, stamp, leasedUntil, refreshAt, expiresAt, payload }: Slot): string {
  return `${token}${stamp} ${leasedUntil} ${refreshAt} ${expiresAt}\n${payload}`;
}

export function parseSlot(text: string): Slot {
  const headerEnd = text.indexOf('\n');
  const [stamp = '', leasedUntil, refreshAt, expiresAt] = text.slice(TOKEN_LENGTH, headerEnd).split(' ');
  return {
    token: text.slice(0, TOKEN_LENGTH),
    stamp,
    leasedUntil: Number(leasedUntil),
    refreshAt: Number(refreshAt),
    expiresAt: Number(expiresAt),
    payload: text.slice(headerEnd + 1),
  };
}

export function staleMs({ staleFor }: EntryOptions): number {
  return staleFor ? toMs(staleFor) : 0;
}

/** The longest that an entry can stay in Redis. Throws if an option is not a duration. */
export function longestLifeMs(options: EntryOptions): number {
  return Math.max(toMs(options.ttl), options.nullTtl ? toMs(options.nullTtl) : 0) + staleMs(options);
}
