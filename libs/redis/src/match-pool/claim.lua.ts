import { script } from '../core/script.js';
import { HOLDS_LOCK_LUA } from '../lock/lock.lua.js';
import { FINISH_LUA, POOL } from './tickets.lua.js';

/** The most tickets that one call expires or matches, so that Redis is never held for long. */
const TICKETS_PER_CALL = 200;

/** A pass tries, as anchors, the tickets that joined from `fromUs` to `untilUs`. -1 stands for never. */
type Step = [matches: string[], fromUs: number, untilUs: number, widensInMs: number, expiresInMs: number];

/** The nearest tickets on both sides of the anchor, with the anchor first, or nothing if they are too few. */
const FIND_GROUP_LUA = `
  local function findGroup(anchor, score, window)
    local rating = tonumber(score)
    local above = redis.call('ZRANGE', byRating, score, rating + window, 'BYSCORE',
      'LIMIT', '0', groupSize, 'WITHSCORES')
    local below = redis.call('ZRANGE', byRating, '(' .. score, rating - window, 'BYSCORE', 'REV',
      'LIMIT', '0', groupSize - 1, 'WITHSCORES')
    local group, up, down = { anchor }, 1, 1
    while #group < groupSize do
      if above[up] == anchor then up = up + 2 end
      if above[up] and (not below[down] or above[up + 1] - rating <= rating - below[down + 1]) then
        group[#group + 1], up = above[up], up + 2
      elseif below[down] then
        group[#group + 1], down = below[down], down + 2
      else
        return nil
      end
    end
    return group
  end
`;

/**
 * One step of a pass over a pool, the longest wait first. It finds, takes and records each group at once, so
 * that no cancel or crash can come between. Returns null if the lease is lost. A pass starts with both times 0.
 */
export const claim = script({
  ...POOL,
  matches: 'key',
  lock: 'key',
  fencingToken: 'number',
  groupSize: 'number',
  initialWindow: 'number',
  widenBy: 'number',
  widenEveryMs: 'number',
  maxWindow: 'number',
  uuid: 'string',
  fromUs: 'number',
  untilUs: 'number',
}).returning<Step | null>(`
  ${HOLDS_LOCK_LUA}
  ${FINISH_LUA}
  ${FIND_GROUP_LUA}
  if not holdsLock(lock, fencingToken) then return false end

  local function joinedUs(rank)
    return tonumber(redis.call('ZRANGE', byWait, rank, rank, 'WITHSCORES')[2])
  end

  local function record(group, number)
    local matchId = string.sub(uuid, 1, -3) .. string.format('%02x', number)
    local members = table.concat(finish(group, matchId), ',')
    redis.call('HSET', matches, matchId, '{"id":"' .. matchId .. '","members":[' .. members .. ']}')
  end

  local widensInMs = -1
  local function tryAnchor(anchor, waitedMs, number)
    local score = redis.call('ZSCORE', byRating, anchor)
    if not score then return end
    local window = math.min(initialWindow + widenBy * math.floor(waitedMs / widenEveryMs), maxWindow)
    local group = findGroup(anchor, score, window)
    if group then
      record(group, number)
    elseif widenBy > 0 and window < maxWindow then
      local inMs = math.ceil(widenEveryMs - waitedMs % widenEveryMs)
      if widensInMs < 0 or inMs < widensInMs then widensInMs = inMs end
    end
  end

  if untilUs == 0 then untilUs = joinedUs(-1) or 0 end
  local overdue = redis.call('ZRANGE', byWait, '-inf', expiredUpToUs, 'BYSCORE', 'LIMIT', 0, ${TICKETS_PER_CALL})
  if #overdue > 0 then finish(overdue, 'expired') end

  -- Nothing is matched while an expired ticket could be chosen, or while earlier matches wait to be stored.
  if #overdue < ${TICKETS_PER_CALL} and redis.call('EXISTS', matches) == 0 then
    local count = math.floor(${TICKETS_PER_CALL} / groupSize)
    local anchors = redis.call('ZRANGE', byWait, fromUs, untilUs, 'BYSCORE', 'LIMIT', 0, count, 'WITHSCORES')
    for i = 1, #anchors, 2 do tryAnchor(anchors[i], math.max(nowUs - anchors[i + 1], 0) / 1000, i) end
    fromUs = (anchors[2 * count] or untilUs) + 1
  end

  local oldestUs = joinedUs(0)
  local expiresInMs = oldestUs and math.max(math.ceil((oldestUs - expiredUpToUs) / 1000), 0) or -1
  return { redis.call('HVALS', matches), fromUs, untilUs, widensInMs, expiresInMs }
`);
