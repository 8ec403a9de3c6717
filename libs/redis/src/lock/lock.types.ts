import type { Duration } from '../core/duration.js';

export interface LockOptions {
  /** How long the lock outlives an owner that died or froze, from `'100ms'` to `'1d'`. Default: `'10s'`. */
  ttl?: Duration | undefined;
}

export interface WithLockOptions extends LockOptions {
  /** How long to wait for another owner before rejecting with `LOCK_BUSY`. Default: `'15s'`. */
  wait?: Duration | undefined;
  /** Ends the wait, and is passed on to the work's signal. */
  signal?: AbortSignal | undefined;
}

/** What the owner of a lock works with. */
export interface HeldLock {
  /** Fires when the lock is lost, with a `LOCK_LOST` error as its reason. */
  readonly signal: AbortSignal;
  /** Higher than that of every earlier owner. Store it as a `bigint`. */
  readonly fencingToken: number;
  /** The lock's Redis key, for a script that calls `holdsLock` (see `HOLDS_LOCK_LUA`). */
  readonly key: string;
}

/** A lock that is renewed until it is released or lost. */
export interface Lock extends HeldLock {
  /** True if it was held until now. Never rejects: while Redis is down, the local clock answers. */
  release(): Promise<boolean>;
}
