import { script } from '../core/script.js';

// items     hash        id -> "version word word ..."
// byWord    sorted set  "word id", for every word of every item
// weights   sorted set  id -> weight, for the items whose weight is above zero
// byWeight  sorted set  "prefix " + weight, inverted + id, for every prefix of those items' words
// sizes     hash        how large each of the four should be. It is also the mark that `clear` leaves.
// A space sorts before every character of a word, so each prefix is one range of `byWord` and of `byWeight`.
const INDEX = { items: 'key', byWord: 'key', weights: 'key', byWeight: 'key', sizes: 'key' } as const;

/** Stands in place of an item's words, which otherwise each follow a space. */
export const REMOVED = 'removed';
const TOMBSTONE_MS = 600_000;
/** A write takes no further item once it has touched this many entries. */
const ENTRIES_PER_CALL = 300;

const MEASURE = `
  local PARTS = { 'items', 'byWord', 'weights', 'byWeight' }
  local function measure()
    return {
      redis.call('HLEN', items), redis.call('ZCARD', byWord),
      redis.call('ZCARD', weights), redis.call('ZCARD', byWeight),
    }
  end`;

const WRITING = `
  ${MEASURE}
  local touched = 0

  local function stored(id)
    local item = redis.call('HGET', items, id)
    if item then return item:match('^(%d+)(.*)') end
  end

  local function mark(key, entry, isPresent)
    touched = touched + 1
    if isPresent then redis.call('ZADD', key, '0', entry) else redis.call('ZREM', key, entry) end
  end

  local function markPrefixes(id, words, weight, isPresent)
    if weight == 0 then return end
    -- The bytes of a positive double sort as the number does, so their complement puts the heaviest first.
    local high, low = struct.unpack('>I4I4', struct.pack('>d', weight))
    local ending = ' ' .. struct.pack('>I4I4', 0xffffffff - high, 0xffffffff - low) .. id
    for word in words:gmatch('[^ ]+') do
      for after in word:gmatch('.[\\128-\\191]*()') do
        mark(byWeight, word:sub(1, after - 1) .. ending, isPresent)
      end
    end
  end

  local function weightOf(id) return tonumber(redis.call('ZSCORE', weights, id)) or 0 end

  -- Returns how many of the ids it had time for.
  local function forEachId(change)
    local before, done = measure(), 0
    while done < #ids and touched < ${ENTRIES_PER_CALL} do
      done = done + 1
      change(ids[done], done)
    end
    if redis.call('EXISTS', sizes) == 1 then
      for i, size in ipairs(measure()) do redis.call('HINCRBY', sizes, PARTS[i], size - before[i]) end
    end
    return done
  end`;

export const writeItems = script({
  ...INDEX,
  tombstones: 'key',
  olderTombstones: 'key',
  ids: 'strings',
  versions: 'strings',
  wordLists: 'strings',
}).returning<number>(`
  ${WRITING}

  -- Tombstones expire a whole hash at a time, so a hash takes none in the second half of its life.
  local function bury(id, version)
    local leftMs = redis.call('PTTL', tombstones)
    if leftMs >= 0 and leftMs < ${TOMBSTONE_MS} then redis.call('RENAME', tombstones, olderTombstones) end
    redis.call('HSET', tombstones, id, version)
    redis.call('PEXPIRE', tombstones, ${2 * TOMBSTONE_MS}, 'NX')
  end

  local function markAll(id, words, weight, isPresent)
    for word in words:gmatch('[^ ]+') do mark(byWord, word .. ' ' .. id, isPresent) end
    markPrefixes(id, words, weight, isPresent)
  end

  return forEachId(function(id, i)
    local version, words = versions[i], wordLists[i]
    local oldVersion, oldWords = stored(id)
    local known = oldVersion or redis.call('HGET', tombstones, id) or redis.call('HGET', olderTombstones, id)
    local lead = tonumber(version) - (tonumber(known) or -1)
    if lead < 0 or (lead == 0 and words ~= '${REMOVED}') then return end

    local weight = oldWords and weightOf(id) or 0
    if oldWords and oldWords ~= words then markAll(id, oldWords, weight, false) end
    if words == '${REMOVED}' then
      redis.call('HDEL', items, id)
      redis.call('ZREM', weights, id)
      bury(id, version)
    else
      if oldWords ~= words then markAll(id, words, weight, true) end
      redis.call('HSET', items, id, version .. words)
    end
  end)
`);

export const writeWeights = script({ ...INDEX, ids: 'strings', newWeights: 'numbers' }).returning<number>(`
  ${WRITING}
  return forEachId(function(id, i)
    local _, words = stored(id)
    local old, new = weightOf(id), newWeights[i]
    if not words or old == new then return end
    markPrefixes(id, words, old, false)
    markPrefixes(id, words, new, true)
    if new > 0 then redis.call('ZADD', weights, new, id) else redis.call('ZREM', weights, id) end
  end)
`);

/** Replies with JSON, because the client takes longer over a reply of many strings. */
export const findMatches = script({
  items: 'key',
  byWord: 'key',
  byWeight: 'key',
  prefixes: 'strings',
  limit: 'number',
  maxCandidates: 'number',
}).returning<string>(`
  local rarest, fewest, others = prefixes[1], math.huge, {}
  if #prefixes > 1 then
    for _, prefix in ipairs(prefixes) do
      local count = redis.call('ZLEXCOUNT', byWord, '[' .. prefix, '(' .. prefix .. '\\255')
      if count < fewest then rarest, fewest = prefix, count end
    end
    for _, prefix in ipairs(prefixes) do
      if prefix ~= rarest then others[#others + 1] = ' ' .. prefix end
    end
  end

  local function hasOthers(item)
    for i = 1, #others do
      if not (item and item:find(others[i], 1, true)) then return false end
    end
    return true
  end

  local found, seen, examined = {}, {}, 0

  -- Takes matches from a range, whose entries have their id \`gap\` bytes after the first space. False if it gave up.
  local function walk(key, from, to, gap)
    local pageSize = #others > 0 and 4 * limit or limit
    while #found < limit do
      local entries, ids = redis.call('ZRANGEBYLEX', key, from, to, 'LIMIT', '0', pageSize), {}
      for i = 1, #entries do
        local id = entries[i]:sub(entries[i]:find(' ', 1, true) + gap)
        if not seen[id] then seen[id], ids[#ids + 1] = true, id end
      end
      local texts = #others > 0 and #ids > 0 and redis.call('HMGET', items, unpack(ids)) or {}
      for i = 1, #ids do
        if examined == maxCandidates then return false end
        examined = examined + 1
        if hasOthers(texts[i]) then found[#found + 1] = ids[i] end
        if #found == limit then return true end
      end
      if #entries < pageSize then break end
      from, pageSize = '(' .. entries[#entries], math.min(2 * pageSize, 200)
    end
    return true
  end

  -- The second walk starts only when the first has seen every weighted candidate, so it adds only unweighted ones.
  local isComplete = walk(byWeight, '[' .. rarest .. ' ', '(' .. rarest .. '!', 9)
    and walk(byWord, '[' .. rarest, '(' .. rarest .. '\\255', 1)
  local ids = #found > 0 and cjson.encode(found) or '[]'
  return '{"ids":' .. ids .. ',"complete":' .. tostring(isComplete) .. '}'
`);

export const clearIndex = script({ ...INDEX, tombstones: 'key', olderTombstones: 'key' }).returning<null>(`
  redis.call('UNLINK', items, byWord, weights, byWeight, tombstones, olderTombstones)
  redis.call('HSET', sizes, 'items', 0, 'byWord', 0, 'weights', 0, 'byWeight', 0)
`);

export const countItems = script(INDEX).returning<number | null>(`
  ${MEASURE}
  local actual, expected = measure(), redis.call('HMGET', sizes, unpack(PARTS))
  for i, size in ipairs(actual) do
    if size ~= tonumber(expected[i]) then return false end
  end
  return actual[1]
`);
