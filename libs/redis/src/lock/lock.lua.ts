import { script } from '../core/script.js';

/** How far Redis's clock must be past a token before the clock alone is trusted to give a higher one. */
const TOKEN_MEMORY_MS = 60_000;

/**
 * Lua that defines `holdsLock(key, fencingToken)`, for a script that must write only under a lock. On a Cluster,
 * the keys `keyspace(kind).grouped(lockName, ...)` share the lock's slot.
 */
export const HOLDS_LOCK_LUA = `
  local function holdsLock(key, fencingToken)
    return tonumber(redis.call('HGET', key, 'token')) == fencingToken
  end
`;

/** Returns the fencing token, or 0 if the lock is taken. The clock carries the count across a flush. */
export const acquire = script(
  {
    lock: 'key',
    lastToken: 'key',
    owner: 'string',
    ttlMs: 'number',
  },
  { needsNoEviction: true },
).returning<number>(`
  if redis.call('EXISTS', lock) == 1 then return 0 end
  local token = math.max((tonumber(redis.call('GET', lastToken)) or 0) + 1, nowUs)
  local digits = string.format('%.0f', token)
  redis.call('SET', lastToken, digits, 'PXAT', math.floor(token / 1000) + ${TOKEN_MEMORY_MS})
  redis.call('HSET', lock, 'owner', owner, 'token', digits)
  redis.call('PEXPIRE', lock, ttlMs)
  return token
`);

export const renew = script({ lock: 'key', owner: 'string', ttlMs: 'number' }).returning<0 | 1>(`
  if redis.call('HGET', lock, 'owner') ~= owner then return 0 end
  return redis.call('PEXPIRE', lock, ttlMs)
`);

export const release = script({ lock: 'key', owner: 'string' }).returning<0 | 1>(`
  if redis.call('HGET', lock, 'owner') ~= owner then return 0 end
  return redis.call('DEL', lock)
`);
