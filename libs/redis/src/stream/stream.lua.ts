import { script } from '../core/script.js';

/**
 * `state` is a hash: the epoch, the time of the last upkeep, and how long each group has gone undeclared.
 * `unhandled` is a set of "MESSAGE_ID GROUP", from when a group gives up on a message until its replay succeeds.
 */
export const STREAM = { stream: 'key', state: 'key', unhandled: 'key', declared: 'strings' } as const;
/** `retries` is a sorted set of pending ids by due time, and `dead` the group's dead-letter stream. */
export const GROUP = { ...STREAM, retries: 'key', dead: 'key', group: 'string' } as const;

/**
 * Starts every script, so that none can see the stream without the groups that this process declares.
 * A missing group starts at the oldest entry.
 *
 * A full Redis refuses to grow only in a script that has not written yet. So the scripts that help to empty
 * it begin their writes with a removal.
 */
export const DECLARE_LUA = `
  local function readGroups()
    local byName = {}
    for _, info in ipairs(redis.call('XINFO', 'GROUPS', stream)) do
      byName[info[2]] = { pending = info[6], lastDelivered = info[8], lag = info[12] }
    end
    return byName
  end
  if redis.call('EXISTS', stream) == 0 then
    redis.call('XGROUP', 'CREATE', stream, '(new)', '0', 'MKSTREAM')
    redis.call('XGROUP', 'DESTROY', stream, '(new)')
    redis.call('UNLINK', state, unhandled)
  end
  local groups = readGroups()
  for _, name in ipairs(declared) do
    if not groups[name] then
      redis.call('HDEL', state, 'undeclared:' .. name)
      redis.call('XGROUP', 'CREATE', stream, name, '0')
      groups = readGroups()
    end
  end
`;

const POSITIONS_LUA = `
  local function older(a, b)
    if not (a and b) then return a or b end
    local aMs, aSequence = string.match(a, '(%d+)-(%d+)')
    local bMs, bSequence = string.match(b, '(%d+)-(%d+)')
    if aMs == bMs then return tonumber(aSequence) < tonumber(bSequence) and a or b end
    return tonumber(aMs) < tonumber(bMs) and a or b
  end
  local function firstId(from)
    local entry = redis.call('XRANGE', stream, from, '+', 'COUNT', 1)[1]
    return entry and entry[1]
  end
  local function idBefore(id)
    local entry = redis.call('XREVRANGE', stream, '(' .. id, '-', 'COUNT', 1)[1]
    return entry and entry[1] or '0-0'
  end
  local function oldestNeeded()
    local oldest
    for name, info in pairs(groups) do
      oldest = older(oldest, firstId('(' .. info.lastDelivered))
      if info.pending > 0 then oldest = older(oldest, redis.call('XPENDING', stream, name)[2]) end
    end
    return oldest
  end
`;

export const publish = script({ ...STREAM, payloads: 'strings' }, { needsNoEviction: true }).returning<
  string[]
>(`
  ${DECLARE_LUA}
  local ids = {}
  for i, payload in ipairs(payloads) do ids[i] = redis.call('XADD', stream, '*', 'payload', payload) end
  return ids
`);

export const status = script(STREAM).returning<
  [
    epoch: string,
    settledUpTo: string,
    groups: [name: string, lag: number, pending: number][],
    unhandled: string[],
  ]
>(`
  ${DECLARE_LUA}
  ${POSITIONS_LUA}
  if redis.call('HEXISTS', state, 'epoch') == 0 then
    redis.call('HSET', state, 'epoch', string.format('%.0f', nowUs))
  end
  local summary, info = {}, redis.call('XINFO', 'STREAM', stream)
  for i = 1, #info, 2 do summary[info[i]] = info[i + 1] end
  local rows = {}
  for name, group in pairs(groups) do
    local lag = firstId('(' .. group.lastDelivered) and (group.lag or summary.length) or 0
    rows[#rows + 1] = { name, lag, group.pending }
  end
  local needed = oldestNeeded()
  local settledUpTo = needed and idBefore(needed) or summary['last-generated-id']
  return { redis.call('HGET', state, 'epoch'), settledUpTo, rows, redis.call('SMEMBERS', unhandled) }
`);

/** Removes a bounded number of entries that are past retention and that no group needs. Returns 1 if more may be left. */
export const trim = script({ ...STREAM, retentionMs: 'number' }).returning<0 | 1>(`
  ${DECLARE_LUA}
  ${POSITIONS_LUA}
  local keepFrom = older(oldestNeeded(), string.format('%.0f-0', math.max(nowMs - retentionMs, 0)))
  if redis.call('XTRIM', stream, 'MINID', '~', keepFrom, 'LIMIT', 10000) > 0 then return 1 end
  -- Only the approximate form takes a limit. It leaves less than one node of entries for the exact one.
  redis.call('XTRIM', stream, 'MINID', keepFrom)
  return 0
`);

/**
 * Returns the groups that have gone undeclared for too long. One call counts for `maxStepMs` at most, so
 * the time in which Redis or every process was down is held against no group.
 */
export const findAbandoned = script({ ...STREAM, afterMs: 'number', maxStepMs: 'number' }).returning<
  string[]
>(`
  ${DECLARE_LUA}
  local stepMs = nowMs - (tonumber(redis.call('HGET', state, 'checkedAt')) or nowMs)
  stepMs = math.max(0, math.min(stepMs, maxStepMs))
  redis.call('HDEL', state, 'checkedAt')
  redis.call('HSET', state, 'checkedAt', nowMs)
  for _, name in ipairs(declared) do
    redis.call('HDEL', state, 'undeclared:' .. name)
    groups[name] = nil
  end
  local abandoned = {}
  for name in pairs(groups) do
    if redis.call('HINCRBY', state, 'undeclared:' .. name, stepMs) >= afterMs then abandoned[#abandoned + 1] = name end
  end
  return abandoned
`);

export const dropGroup = script(GROUP).returning<0 | 1>(`
  ${DECLARE_LUA}
  redis.call('UNLINK', retries, dead)
  for _, member in ipairs(redis.call('SMEMBERS', unhandled)) do
    if string.match(member, ' (.*)') == group then redis.call('SREM', unhandled, member) end
  end
  redis.call('HDEL', state, 'undeclared:' .. group)
  return redis.call('XGROUP', 'DESTROY', stream, group)
`);

/** Moves a group back, and never forward, which would skip messages. Returns 0 if there is no such group. */
export const rewind = script({ ...GROUP, fromId: 'string' }).returning<0 | 1>(`
  ${DECLARE_LUA}
  ${POSITIONS_LUA}
  if not groups[group] then return 0 end
  local first = firstId(fromId)
  if first and older(first, groups[group].lastDelivered) == first then
    redis.call('XGROUP', 'SETID', stream, group, idBefore(first))
  end
  return 1
`);

/**
 * Moves up to 100 dead letters back to the stream, addressed to their group alone. Returns how many. Their
 * first entries may be trimmed by now, so they become new ones that remember the first id.
 */
export const revive = script({ ...GROUP, fromId: 'string', toId: 'string' }).returning<number>(`
  ${DECLARE_LUA}
  local letters = redis.call('XRANGE', dead, fromId, toId, 'COUNT', 100)
  for _, letter in ipairs(letters) do
    local fields = letter[2]
    redis.call('XADD', stream, '*', 'payload', fields[2], 'onlyFor', group, 'messageId', fields[4])
    redis.call('XDEL', dead, letter[1])
  end
  return #letters
`);
