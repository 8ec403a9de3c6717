import { script } from '../core/script.js';
import { DECLARE_LUA, GROUP } from './stream.lua.js';

const MAX_DEAD_LETTERS = 10_000;
export const MAX_CONCURRENCY = 1000;

const CONSUMER = { ...GROUP, consumer: 'string', maxAttempts: 'number' } as const;

/**
 * A message stays pending until it is acknowledged or dead, so trimming sees it, and Redis's delivery count is
 * its attempt. Between attempts it belongs to one of two consumers that no process runs: WAITING, until its
 * time in `retries`, or SUSPECT, if it may be what kills its process.
 */
const PENDING_LUA = `
  local WAITING, SUSPECT = '(waiting)', '(suspect)'
  local function attemptsIfOwned(id, owner)
    local row = redis.call('XPENDING', stream, group, id, id, 1, owner)[1]
    return row and row[4]
  end
  local function handTo(owner, id, attempts)
    redis.call('XCLAIM', stream, group, owner, 0, id, 'RETRYCOUNT', attempts, 'JUSTID')
  end
  local function retryAt(dueMs, id, attempts)
    handTo(WAITING, id, attempts)
    redis.call('ZADD', retries, dueMs, id)
  end
  local function bury(id, attempts, reason)
    local entry = redis.call('XRANGE', stream, id, id)[1]
    -- First, because a full Redis refuses XADD only in a script that has not written yet.
    redis.call('XACK', stream, group, id)
    if not entry then return 0 end
    if redis.call('XLEN', dead) >= ${MAX_DEAD_LETTERS} then
      local oldest = redis.call('XRANGE', dead, '-', '+', 'COUNT', 1)[1]
      redis.call('SREM', unhandled, oldest[2][4] .. ' ' .. group)
    end
    local payload, messageId = entry[2][2], entry[2][6] or id
    redis.call('SADD', unhandled, messageId .. ' ' .. group)
    redis.call('XADD', dead, 'MAXLEN', ${MAX_DEAD_LETTERS}, '*',
      'payload', payload, 'messageId', messageId, 'attempts', attempts, 'error', reason)
    return 1
  end
`;

/** A first attempt comes as just its id and payload. */
export type Taken = [id: string, payload: string, attempt?: number, messageId?: string, isSuspect?: 1];

/**
 * Acknowledges what is done and takes up to `room` messages: a suspect, due retries, then new ones.
 * `redeemed` has the message ids of the replayed dead letters among `done`.
 * `endId` is set when it has reached the end of the stream, and `retryInMs` when a retry is waiting.
 */
export const exchange = script({
  ...CONSUMER,
  done: 'strings',
  redeemed: 'strings',
  room: 'number',
  suspectRoom: 'number',
}).returning<[taken: Taken[], endId: string, retryInMs: number]>(`
  ${DECLARE_LUA}
  ${PENDING_LUA}
  if #done > 0 then redis.call('XACK', stream, group, unpack(done)) end
  for _, messageId in ipairs(redeemed) do redis.call('SREM', unhandled, messageId .. ' ' .. group) end
  local taken = {}
  if room == 0 then return { taken, '', -1 } end

  -- XCLAIM drops an entry that was deleted from outside, so no handler gets an empty payload.
  local function takeAgain(id, attempts, isSuspect)
    local entry = redis.call('XCLAIM', stream, group, consumer, 0, id)[1]
    if entry then taken[#taken + 1] = { id, entry[2][2], attempts + 1, entry[2][6] or id, isSuspect } end
  end
  if suspectRoom > 0 and groups[group].pending > #done then
    local row = redis.call('XPENDING', stream, group, '-', '+', 1, SUSPECT)[1]
    if row then takeAgain(row[1], row[4], 1) end
  end
  local dueMs = tonumber(redis.call('ZRANGE', retries, 0, 0, 'WITHSCORES')[2])
  if dueMs and dueMs <= nowMs then
    for _, id in ipairs(redis.call('ZRANGE', retries, '-inf', nowMs, 'BYSCORE', 'LIMIT', 0, room - #taken)) do
      redis.call('ZREM', retries, id)
      local attempts = attemptsIfOwned(id, WAITING)
      if attempts then takeAgain(id, attempts) end
    end
  end

  local endId, wanted = '', room - #taken
  if wanted > 0 then
    local reply = redis.call('XREADGROUP', 'GROUP', group, consumer, 'COUNT', wanted, 'STREAMS', stream, '>')
    local entries = reply and reply[1][2] or {}
    for _, entry in ipairs(entries) do
      local id, fields = entry[1], entry[2]
      if fields[3] ~= 'onlyFor' then taken[#taken + 1] = { id, fields[2] }
      elseif fields[4] == group then taken[#taken + 1] = { id, fields[2], 1, fields[6] }
      else redis.call('XACK', stream, group, id) end
    end
    if #entries < wanted then endId = reply and entries[#entries][1] or groups[group].lastDelivered end
  end
  return { taken, endId, dueMs and math.max(dueMs - nowMs, 0) or -1 }
`);

/**
 * Schedules a retry, or returns 1 for a new dead letter. It does nothing if the attempt is no longer this
 * consumer's, so a late or repeated report is harmless.
 */
export const fail = script({
  ...CONSUMER,
  id: 'string',
  attempt: 'number',
  delayMs: 'number',
  reason: 'string',
}).returning<0 | 1>(`
  ${DECLARE_LUA}
  ${PENDING_LUA}
  if attemptsIfOwned(id, consumer) ~= attempt then return 0 end
  if attempt >= maxAttempts then return bury(id, attempt, reason) end
  retryAt(nowMs + delayMs, id, attempt)
  return 0
`);

/** Marks the `held` messages as alive. The consumer's others were in a lost reply, and go back uncounted. */
export const heartbeat = script({ ...CONSUMER, held: 'strings', isLeaving: 'number' }).returning<null>(`
  ${DECLARE_LUA}
  ${PENDING_LUA}
  local isHeld = {}
  for _, id in ipairs(held) do isHeld[id] = true end
  for _, row in ipairs(redis.call('XPENDING', stream, group, '-', '+', ${2 * MAX_CONCURRENCY}, consumer)) do
    if isHeld[row[1]] then handTo(consumer, row[1], row[4]) else retryAt(nowMs, row[1], row[4] - 1) end
  end
  if isLeaving == 1 then redis.call('XGROUP', 'DELCONSUMER', stream, group, consumer) end
`);

/**
 * Frees the messages of silent consumers, removes those that hold none, and returns the number of new dead
 * letters. From its third attempt, and in its last, a freed message is a suspect. Suspects run one at a time,
 * so that one which kills its process does not take its neighbours' attempts with it.
 */
export const reap = script({ ...CONSUMER, claimAfterMs: 'number' }).returning<number>(`
  ${DECLARE_LUA}
  ${PENDING_LUA}
  local buried = 0
  for _, info in ipairs(redis.call('XINFO', 'CONSUMERS', stream, group)) do
    local name, pending, idleMs = info[2], info[4], info[6]
    if name ~= consumer and name ~= WAITING and name ~= SUSPECT then
      local rows = redis.call('XPENDING', stream, group, 'IDLE', claimAfterMs, '-', '+', ${MAX_CONCURRENCY}, name)
      for _, row in ipairs(rows) do
        local id, attempts = row[1], row[4]
        if attempts >= maxAttempts then buried = buried + bury(id, attempts, 'Its consumer died or fell silent.')
        elseif attempts + 1 >= math.min(3, maxAttempts) then handTo(SUSPECT, id, attempts)
        else retryAt(nowMs, id, attempts) end
      end
      if pending == #rows and idleMs >= claimAfterMs then redis.call('XGROUP', 'DELCONSUMER', stream, group, name) end
    end
  end
  return buried
`);
