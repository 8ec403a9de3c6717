import { script } from '../core/script.js';
import { PRICE_WIDTH } from './entries.js';

const TOMBSTONE_MS = 10 * 60 * 1000;
/** A write stops at the first item past this many entries, which keeps the call short. */
const ENTRIES_PER_CALL = 500;

// entries: a sorted set in byte order. items: id -> "version placement", with no placement once removed.
// tombstones: removed id -> when to forget it. marker: the number of items, there only since a clear.
const KEYS = { entries: 'key', items: 'key', tombstones: 'key', marker: 'key' } as const;

/** Returns how many of the changes it got through. */
export const writeItems = script({
  ...KEYS,
  ids: 'strings',
  versions: 'strings',
  placements: 'strings',
}).returning<number>(`
  for _, id in ipairs(redis.call('ZRANGE', tombstones, 0, nowMs, 'BYSCORE', 'LIMIT', 0, 2 * #ids)) do
    redis.call('HDEL', items, id)
    redis.call('ZREM', tombstones, id)
  end

  local handled, touched, growth = 0, 0, 0
  local function eachEntry(id, placement, ...)
    local suffix = placement:sub(1, ${PRICE_WIDTH}) .. id
    for prefix in placement:sub(${PRICE_WIDTH + 1}):gmatch('[^|]*|') do
      local command = { ... }
      command[#command + 1] = prefix .. suffix
      redis.call(unpack(command))
      touched = touched + 1
    end
  end

  while handled < #ids and touched < ${ENTRIES_PER_CALL} do
    handled = handled + 1
    local id, version, placement = ids[handled], versions[handled], placements[handled]
    local oldVersion, oldPlacement = (redis.call('HGET', items, id) or '-1 '):match('^(%S+) (.*)$')
    if tonumber(version) > tonumber(oldVersion) then
      redis.call('HSET', items, id, version .. ' ' .. placement)
      if placement ~= oldPlacement then
        eachEntry(id, oldPlacement, 'ZREM', entries)
        eachEntry(id, placement, 'ZADD', entries, '0')
        if oldPlacement == '' then growth = growth + 1 elseif placement == '' then growth = growth - 1 end
      end
      if placement == '' then
        redis.call('ZADD', tombstones, nowMs + ${TOMBSTONE_MS}, id)
      elseif oldPlacement == '' then
        redis.call('ZREM', tombstones, id)
      end
    end
  end
  if redis.call('EXISTS', marker) == 1 then redis.call('INCRBY', marker, growth) end
  return handled
`);

/** Joins the entries with NUL, since Node reads one string in half the time of a list. */
export const readEntries = script({
  entries: 'key',
  low: 'string',
  high: 'string',
  descending: 'number',
  limit: 'string',
}).returning<string>(`
  local found = descending == 1
    and redis.call('ZRANGE', entries, high, low, 'BYLEX', 'REV', 'LIMIT', '0', limit)
    or redis.call('ZRANGE', entries, low, high, 'BYLEX', 'LIMIT', '0', limit)
  return table.concat(found, '\\0')
`);

export const countEntries = script({ entries: 'key', low: 'string', high: 'string' }).returning<number>(`
  return redis.call('ZLEXCOUNT', entries, low, high)
`);

export const clearIndex = script(KEYS).returning<null>(`
  redis.call('UNLINK', entries, items, tombstones)
  redis.call('SET', marker, 0)
`);

/** `low` and `high` span every item. Null unless all four keys tell the same number. */
export const countItems = script({ ...KEYS, low: 'string', high: 'string' }).returning<number | null>(`
  local size = tonumber(redis.call('GET', marker))
  return size == redis.call('HLEN', items) - redis.call('ZCARD', tombstones)
    and size == redis.call('ZLEXCOUNT', entries, low, high)
    and size
`);
