import { script } from '../core/script.js';

// An entry is "ID ATTEMPT JSON". It is always in exactly one list, and only a script moves it:
//   waiting    pushed on the left, taken on the right
//   hand       one for each worker: the jobs that it has taken and not yet reported
//   suspects   jobs whose workers died and that have one attempt left, marked with a leading "!"
//   dead       "[ENTRY, ERROR]", the latest on the left
// `workers` holds the key of each hand, scored by the time at which its worker counts as dead.

export const push = script({ waiting: 'key', entry: 'string' }, { needsNoEviction: true }).returning<number>(`
  return redis.call('LPUSH', waiting, entry)
`);

/**
 * A worker's whole conversation with Redis: it reports, beats, reaps and takes more. Running it twice does no
 * harm. Returns the entries to start, and whether the queue ran out before the worker was full.
 */
export const exchange = script({
  waiting: 'key',
  hand: 'key',
  suspects: 'key',
  dead: 'key',
  workers: 'key',
  done: 'strings',
  failed: 'strings',
  errors: 'strings',
  running: 'number',
  capacity: 'number',
  maxAttempts: 'number',
  deadAfterMs: 'number',
  maxDeadJobs: 'number',
}).returning<[entries: string[], isDrained: 0 | 1]>(`
  local function retry(entry, reason, hasDied)
    local id, attempt, json = string.match(entry, '^(%S+) (%d+) (.*)')
    if tonumber(attempt) >= maxAttempts then
      redis.call('LPUSH', dead, cjson.encode({ entry, reason }))
      return redis.call('LTRIM', dead, 0, maxDeadJobs - 1)
    end
    local again = string.format('%s %d %s', id, attempt + 1, json)
    if not hasDied then return redis.call('LPUSH', waiting, again) end
    if attempt + 1 < maxAttempts then return redis.call('RPUSH', waiting, again) end
    redis.call('RPUSH', suspects, '!' .. again)
  end

  -- A full Redis refuses to grow only in a script that has not written yet, and workers are what empties it.
  local deadAtMs = tonumber(redis.call('ZSCORE', workers, hand))
  redis.call('ZREM', workers, hand)

  for _, entry in ipairs(done) do redis.call('LREM', hand, 1, entry) end
  for i, entry in ipairs(failed) do
    if redis.call('LREM', hand, 1, entry) == 1 then retry(entry, errors[i], false) end
  end

  -- When this worker's own beat is late, Redis may have been away, and the others get time to return too.
  local lateMs = nowMs + deadAfterMs / 2
  if deadAtMs and deadAtMs < lateMs then
    for _, other in ipairs(redis.call('ZRANGE', workers, 0, lateMs, 'BYSCORE')) do
      redis.call('ZADD', workers, nowMs + deadAfterMs, other)
    end
  end
  redis.call('ZADD', workers, nowMs + deadAfterMs, hand)
  for _, other in ipairs(redis.call('ZRANGE', workers, 0, nowMs, 'BYSCORE', 'LIMIT', 0, 10)) do
    local entries = redis.call('LRANGE', other, 0, -1)
    for i = #entries, 1, -1 do retry(entries[i], 'Its worker died or stopped answering.', true) end
    redis.call('DEL', other)
    redis.call('ZREM', workers, other)
  end

  -- The worker holds more than it knows of, so a reply was lost.
  if redis.call('LLEN', hand) > running then return { redis.call('LRANGE', hand, 0, -1), 0 } end
  if running >= capacity then return { {}, 0 } end

  -- A suspect runs alone, so that a job that kills its worker takes no other to the dead list.
  if running == 1 and string.byte(redis.call('LINDEX', hand, 0) or '') == string.byte('!') then return { {}, 0 } end
  if redis.call('EXISTS', suspects) == 1 then
    return { running == 0 and { redis.call('LMOVE', suspects, hand, 'RIGHT', 'RIGHT') } or {}, 0 }
  end
  local entries = redis.call('RPOP', waiting, capacity - running) or {}
  if #entries > 0 then redis.call('RPUSH', hand, unpack(entries)) end
  return { entries, running + #entries < capacity and 1 or 0 }
`);

export const count = script({ waiting: 'key', suspects: 'key', dead: 'key', workers: 'key' }).returning<
  [waiting: number, active: number, dead: number]
>(`
  local active = 0
  for _, hand in ipairs(redis.call('ZRANGE', workers, 0, -1)) do active = active + redis.call('LLEN', hand) end
  return { redis.call('LLEN', waiting) + redis.call('LLEN', suspects), active, redis.call('LLEN', dead) }
`);
