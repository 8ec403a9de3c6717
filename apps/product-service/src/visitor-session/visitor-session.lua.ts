import { script } from '@hotshelf/redis';

/**
 * Changes a session, renews its expiry and gives it as JSON. One script, so that no session is left without an
 * expiry. `set` holds names and values in turn. Null if the change would start a session and may not.
 */
export const touchSession = script({
  session: 'key',
  set: 'strings',
  remove: 'strings',
  mayStart: 'number',
  idleMs: 'number',
}).returning<string | null>(`
  if #set > 0 then
    if mayStart == 0 and redis.call('EXISTS', session) == 0 then return false end
    redis.call('HSET', session, unpack(set))
  end
  if #remove > 0 then redis.call('HDEL', session, unpack(remove)) end
  redis.call('PEXPIRE', session, idleMs)

  local flat, fields = redis.call('HGETALL', session), {}
  for i = 1, #flat, 2 do fields[flat[i]] = flat[i + 1] end
  return cjson.encode(fields)
`);
