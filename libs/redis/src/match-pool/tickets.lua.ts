import { script } from '../core/script.js';

export const POOL = {
  byWait: 'key',
  byRating: 'key',
  entries: 'key',
  owners: 'key',
  ended: 'key',
  ttlMs: 'number',
  keepEndedMs: 'number',
} as const;

/** Tickets leave their pool only through `finish`, which returns each as JSON. */
export const FINISH_LUA = `
  local expiredUpToUs = nowUs - ttlMs * 1000

  local function finish(ids, outcome)
    local theirOwners, members = {}, {}
    for i, entry in ipairs(redis.call('HMGET', entries, unpack(ids))) do
      local space = string.find(entry, ' ', 1, true)
      theirOwners[i], members[i] = string.sub(entry, 1, space - 1), string.sub(entry, space + 1)
      redis.call('SET', ended .. '|' .. ids[i], outcome .. ' ' .. entry, 'PX', keepEndedMs)
    end
    redis.call('ZREM', byWait, unpack(ids))
    redis.call('ZREM', byRating, unpack(ids))
    redis.call('HDEL', entries, unpack(ids))
    redis.call('HDEL', owners, unpack(theirOwners))
    return members
  end

  local function isOverdue(id)
    return tonumber(redis.call('ZSCORE', byWait, id)) <= expiredUpToUs
  end
`;

/** Returns 1 if it joined, 0 if the pool is full, or the entry of the ticket that the owner already has. */
export const join = script(
  {
    ...POOL,
    maxTickets: 'number',
    id: 'string',
    owner: 'string',
    rating: 'string',
    member: 'string',
  },
  { needsNoEviction: true },
).returning<0 | 1 | string>(`
  ${FINISH_LUA}
  local earlier = redis.call('HGET', owners, owner)
  if earlier then
    if not isOverdue(earlier) then return redis.call('HGET', entries, earlier) end
    finish({ earlier }, 'expired')
  end
  if redis.call('ZCARD', byWait) >= maxTickets then return 0 end

  local newestUs = tonumber(redis.call('ZRANGE', byWait, '-1', '-1', 'WITHSCORES')[2]) or 0
  redis.call('ZADD', byWait, math.max(nowUs, newestUs + 1), id)
  redis.call('ZADD', byRating, rating, id)
  redis.call('HSET', entries, id, owner .. ' ' .. member)
  redis.call('HSET', owners, owner, id)
  -- No worker ends the tickets of a pool that the schedule has lost, to a crash in mid-join or to a failover.
  -- A ticket that joined no earlier than now, as in the same batch, has set these expiries already.
  if newestUs < nowUs then
    for _, key in ipairs({ byWait, byRating, entries, owners }) do redis.call('PEXPIRE', key, ttlMs + keepEndedMs) end
  end
  return 1
`);

/** Returns what became of an owner's ticket, after cancelling it if that is asked and it still waits. */
export const lookUp = script({ ...POOL, id: 'string', owner: 'string', cancel: 'number' }).returning<
  [outcome: string, member: string] | null
>(`
  ${FINISH_LUA}
  local entry = redis.call('HGET', entries, id)
  local record = entry and 'waiting ' .. entry or redis.call('GET', ended .. '|' .. id)
  local outcome, itsOwner, member = string.match(record or '', '^(%S+) (%S+) (.*)$')
  if itsOwner ~= owner then return false end

  if outcome == 'waiting' then
    if isOverdue(id) then outcome = 'expired' elseif cancel == 1 then outcome = 'cancelled' end
    if outcome ~= 'waiting' then finish({ id }, outcome) end
  end
  return { outcome, member }
`);
