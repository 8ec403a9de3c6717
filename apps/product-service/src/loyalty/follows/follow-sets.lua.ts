import { script } from '@hotshelf/redis';

// A set holds its revision as one more member, the `mark`, so that the two are replaced and lost together.

export const storeSet = script({ set: 'key', mark: 'string', ids: 'strings', ttlMs: 'number' })
  .returning<null>(`
  redis.call('UNLINK', set)
  redis.call('SADD', set, mark, unpack(ids))
  redis.call('PEXPIRE', set, ttlMs)
`);

/** Null unless the set is of that revision. */
export const readSet = script({ set: 'key', mark: 'string' }).returning<string[] | null>(`
  return redis.call('SISMEMBER', set, mark) == 1 and redis.call('SMEMBERS', set)
`);

/** Which of `ids` the set holds. Null unless it is of that revision. */
export const testSet = script({ set: 'key', mark: 'string', ids: 'strings' }).returning<(0 | 1)[] | null>(`
  return redis.call('SISMEMBER', set, mark) == 1 and redis.call('SMISMEMBER', set, unpack(ids))
`);
