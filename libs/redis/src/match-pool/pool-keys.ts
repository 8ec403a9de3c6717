import { requireId } from '../core/errors.js';
import type { Keyspace } from '../core/keys.js';

/** One pool's keys. They are grouped by the name of its lease, so that a script can check that too. */
export interface PoolKeys {
  lockName: string;
  /** Sorted set: ticket ids by the microsecond at which they joined, which is unique in the pool. */
  byWait: string;
  /** Sorted set: the same ids by rating. */
  byRating: string;
  /** Hash: id to entry, which is the owner as a key part, a space, and the member as JSON. */
  entries: string;
  /** Hash: owner to the id of their waiting ticket. */
  owners: string;
  /** Hash: id to JSON of each match that is not confirmed yet. */
  matches: string;
  /** With `|id`, a string that expires: `cancelled`, `expired` or a match's id, a space, and the entry. */
  ended: string;
}

export function poolKeys(keyspace: Keyspace, name: string, pool: string): PoolKeys {
  const lockName = `match:${name}:${requireId('pool', pool)}`;
  const group = keyspace.grouped(lockName);
  return {
    lockName,
    byWait: `${group}|by-wait`,
    byRating: `${group}|by-rating`,
    entries: `${group}|entries`,
    owners: `${group}|owners`,
    matches: `${group}|matches`,
    ended: `${group}|ended`,
  };
}
