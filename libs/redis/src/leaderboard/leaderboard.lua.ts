import { script } from '../core/script.js';

// A board has five shelves: one for all time, and two each that months and weeks take in turn. A shelf is a
// sorted set of points and a hash of versions. One small hash, `contents`, says which period each shelf holds
// and how many entries each key should have. Its fields are the names of those keys.
// Points stay strings, since Lua prints a number with only 14 digits.

// A new period unlinks the old one. A TTL would free millions of members on Redis's main thread.
const WRITING = `
  local function takeShelf(scores, versions, period)
    local held = tonumber(redis.call('HGET', contents, 'period ' .. scores))
    if held and held >= period then return held == period end
    if held then
      redis.call('UNLINK', scores, versions)
      redis.call('HDEL', contents, scores, versions)
    end
    redis.call('HSET', contents, 'period ' .. scores, period)
    return true
  end
  local function change(command, key, sign, arguments)
    if #arguments == 0 then return end
    redis.call('HINCRBY', contents, key, string.format('%d', sign * redis.call(command, key, unpack(arguments))))
  end`;

const SHELF = { scores: 'key', contents: 'key', period: 'number' } as const;
const UNLESS_HELD = `if period ~= 0 and tonumber(redis.call('HGET', contents, 'period ' .. scores)) ~= period then return false end`;

/** Adds to every shelf or, if a total would no longer be exact, to none. Returns the first shelf's total. */
export const addPoints = script({
  contents: 'key',
  scoreKeys: 'keys',
  versionKeys: 'keys',
  periods: 'numbers',
  member: 'string',
  points: 'number',
}).returning<string | null>(`
  ${WRITING}
  local totals = {}
  for i, scores in ipairs(scoreKeys) do
    if takeShelf(scores, versionKeys[i], periods[i]) then
      totals[i] = (tonumber(redis.call('ZSCORE', scores, member)) or 0) + points
      if math.abs(totals[i]) > ${Number.MAX_SAFE_INTEGER} then return false end
    end
  end
  for i, total in pairs(totals) do change('ZADD', scoreKeys[i], 1, { string.format('%.0f', total), member }) end
  return redis.call('ZSCORE', scoreKeys[1], member)
`);

/** Members must be distinct. Empty points remove one, whose version stays as its tombstone. */
export const setTotals = script({
  ...SHELF,
  versions: 'key',
  members: 'strings',
  points: 'strings',
  offered: 'strings',
}).returning<null>(`
  ${WRITING}
  if not takeShelf(scores, versions, period) then return end
  local newer, ranked, removed = {}, {}, {}
  for i, held in ipairs(redis.call('HMGET', versions, unpack(members))) do
    if not held or tonumber(offered[i]) > tonumber(held) then
      newer[#newer + 1], newer[#newer + 2] = members[i], offered[i]
      if points[i] == '' then
        removed[#removed + 1] = members[i]
      else
        ranked[#ranked + 1], ranked[#ranked + 2] = points[i], members[i]
      end
    end
  end
  change('ZADD', scores, 1, ranked)
  change('ZREM', scores, -1, removed)
  change('HSET', versions, 1, newer)
`);

/** Consecutive places: where they start, how many members have more points than the first, then member and points in turn. */
export type Places = [start: number, higher: number, entries: string[]];

export const readTop = script({ ...SHELF, limit: 'number' }).returning<Places | null>(`
  ${UNLESS_HELD}
  return { 0, 0, redis.call('ZRANGE', scores, 0, limit - 1, 'REV', 'WITHSCORES') }
`);

export const readAround = script({ ...SHELF, member: 'string', radius: 'number' }).returning<Places | null>(`
  ${UNLESS_HELD}
  local place = redis.call('ZREVRANK', scores, member)
  if not place then return false end
  local start = math.max(place - radius, 0)
  local entries = redis.call('ZRANGE', scores, start, place + radius, 'REV', 'WITHSCORES')
  return { start, redis.call('ZCOUNT', scores, '(' .. entries[2], '+inf'), entries }
`);

export const readRank = script({ ...SHELF, member: 'string' }).returning<
  [higher: number, points: string] | null
>(`
  ${UNLESS_HELD}
  local points = redis.call('ZSCORE', scores, member)
  return points and { redis.call('ZCOUNT', scores, '(' .. points, '+inf'), points }
`);

const BOARD = { contents: 'key', scoreKeys: 'keys', versionKeys: 'keys' } as const;

export const clearBoard = script(BOARD).returning<null>(`
  redis.call('UNLINK', contents, unpack(scoreKeys))
  redis.call('UNLINK', unpack(versionKeys))
  redis.call('HSET', contents, 'cleared', '')
`);

/** The first shelf's members, if no key has been lost since the board was cleared. */
export const countMembers = script(BOARD).returning<number | null>(`
  local function isWhole(command, key)
    return redis.call(command, key) == (tonumber(redis.call('HGET', contents, key)) or 0)
  end
  if redis.call('HEXISTS', contents, 'cleared') == 0 then return false end
  for i, scores in ipairs(scoreKeys) do
    if not (isWhole('ZCARD', scores) and isWhole('HLEN', versionKeys[i])) then return false end
  end
  return redis.call('ZCARD', scoreKeys[1])
`);
