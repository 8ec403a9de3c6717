import type { Duration } from '../core/duration.js';
import type { KnownClasses } from './classes.js';

export interface CacheModuleOptions {
  /** The current tenant. Every key, tag and shared load then belongs to one tenant. */
  scope?: () => string | number | null | undefined;
  /** The size of the in-process tier. Default: 64 MiB. 0 turns it off. */
  memoryBytes?: number;
  /** Sends every read to its loader, to debug or measure without the cache. Writes still invalidate for others. */
  bypass?: boolean;
}

export interface ScopeOption {
  /** `false` shares this between all tenants. Needed only where the module has a `scope`. */
  scope?: false;
}

export interface EntryOptions extends ScopeOption {
  /** The longest that a value is served. Each entry's life is cut by up to a fifth, at random. */
  ttl: Duration;
  /** The same for `null` and `undefined`. Default: `'10s'`, or `ttl` if that is shorter. */
  nullTtl?: Duration;
  /** How long past its expiry a value is served while it reloads or its loader fails. Never once invalidated. */
  staleFor?: Duration;
  /** Share one deeply frozen copy of plain data between callers, instead of making a copy for each. */
  immutable?: boolean;
  /** Spreads the key's Redis reads over this many copies, up to 64, which a Cluster puts in different slots. */
  copies?: number;
  /** Reads from the replicas of a Cluster or Sentinel set. Without `copies`, an invalidated value may be served. */
  fromReplicas?: boolean;
}

export interface CacheOptions extends EntryOptions {
  /** Invalidating any of these invalidates the entry. */
  tags?: readonly string[];
}

export interface InvalidationTargets {
  keys?: readonly string[];
  tags?: readonly string[];
}

export interface InvalidationResult {
  /**
   * Whether every replica is known to have dropped the old values. When false, Redis was unreachable or a
   * transaction is still open, and the invalidation is sent as soon as that ends.
   */
  confirmed: boolean;
}

/** One cached read, with its key and tags already placed in the current scope. */
export interface Lookup {
  key: string;
  tags: readonly string[];
  options: EntryOptions;
  load: () => unknown;
  classes: KnownClasses;
  /** Called when this read turns out to wait for a load of somebody else's. */
  onWait?: () => void;
}

/** Scoped keys and tags to drop. */
export interface Invalidation {
  keys: readonly string[];
  tags: readonly string[];
  /** The whole cache, in place of a list that grew too long. */
  everything?: boolean;
}
