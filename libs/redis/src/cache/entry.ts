import { toMs } from '../core/duration.js';
import { requireInteger } from '../core/errors.js';
import { TOKEN_LENGTH } from '../core/token.js';
import type { EntryOptions } from './cache.types.js';
import type { CachedValue } from './cached-value.js';

/** A value and its lifetime, in milliseconds on the clock that all replicas share (see `ReadLease.now`). */
export interface Entry<Value = CachedValue> {
  value: Value;
  /** A read after this moment reloads the value in the background. */
  refreshAt: number;
  expiresAt: number;
}

const MAX_COPIES = 64;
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

/** Every moment is written with this many digits, so that a reader finds each field without a search. */
const TIME_LENGTH = 13;
const NEVER = '0'.repeat(TIME_LENGTH);
const STAMP_START = TOKEN_LENGTH + 3 * TIME_LENGTH;

export function formatSlot({ token, stamp, leasedUntil, refreshAt, expiresAt, payload }: Slot): string {
  return `${token}${leasedUntil || NEVER}${refreshAt || NEVER}${expiresAt || NEVER}${stamp}\n${payload}`;
}

/** Undefined unless the slot has this stamp: otherwise one of its tags has been invalidated. */
export function parseSlot(text: string, token: string, stamp: string): Slot | undefined {
  const stampEnd = STAMP_START + stamp.length;
  if (text[stampEnd] !== '\n' || text.slice(STAMP_START, stampEnd) !== stamp) return undefined;
  return {
    token,
    stamp,
    leasedUntil: timeAt(text, TOKEN_LENGTH),
    refreshAt: timeAt(text, TOKEN_LENGTH + TIME_LENGTH),
    expiresAt: timeAt(text, TOKEN_LENGTH + 2 * TIME_LENGTH),
    payload: text.slice(stampEnd + 1),
  };
}

function timeAt(text: string, start: number): number {
  let time = 0;
  for (let index = start; index < start + TIME_LENGTH; index++)
    time = time * 10 + (text.charCodeAt(index) - 48);
  return time;
}

export function staleMs({ staleFor }: EntryOptions): number {
  return staleFor ? toMs(staleFor) : 0;
}

export function checkOptions(options: EntryOptions): void {
  longestLifeMs(options);
  if (options.copies !== undefined) requireInteger('copies', options.copies, 1, MAX_COPIES);
}

/** The longest that an entry can stay in Redis. Throws if an option is not a duration. */
export function longestLifeMs(options: EntryOptions): number {
  return Math.max(toMs(options.ttl), options.nullTtl ? toMs(options.nullTtl) : 0) + staleMs(options);
}
