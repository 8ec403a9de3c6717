import { HOLDS_LOCK_LUA, script } from '@hotshelf/redis';

/** Only under the lock, which a flush removes too: a build that outlives either must not be declared complete. */
export const saveState = script({ key: 'key', lock: 'key', fencingToken: 'number', state: 'string' })
  .returning<0 | 1>(`
  ${HOLDS_LOCK_LUA}
  if not holdsLock(lock, fencingToken) then return 0 end
  redis.call('SET', key, state)
  return 1
`);
