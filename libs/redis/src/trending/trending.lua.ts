import { script } from '../core/script.js';

// Forward decay in log space. An item is stored as the moment when its score will have faded to 0.5:
//   fadesAtMs = nowMs + halfLifeMs * log2(2 * score)
// Time does not change that moment, and a higher score has a later one, so nothing is ever rewritten to decay.

/** There are 64 ballots, one for each character that a vote can start with. */
const VOTES_PER_BALLOT = 4096;

/**
 * Adds `weight` to the item in each ranking and returns 1, unless one of `votes` was cast within a half-life.
 * `votes[i]` is remembered in `ballots[i]`. `chance` is a random number from 0 up to 1.
 */
export const addWeight = script({
  rankings: 'keys',
  ballots: 'keys',
  votes: 'strings',
  item: 'string',
  weight: 'number',
  halfLifeMs: 'number',
  maxItems: 'number',
  chance: 'number',
}).returning<0 | 1>(`
  for i, ballot in ipairs(ballots) do
    local castAtMs = redis.call('ZSCORE', ballot, votes[i])
    if castAtMs and nowMs < castAtMs + halfLifeMs then return 0 end
  end
  -- Redis is slow to turn a Lua number into an argument, so whole numbers go as text.
  local now, halfLife = string.format('%d', nowMs), string.format('%d', halfLifeMs)
  for i, ballot in ipairs(ballots) do
    redis.call('ZADD', ballot, now, votes[i])
    redis.call('ZREMRANGEBYRANK', ballot, '0', '${-VOTES_PER_BALLOT - 1}')
    redis.call('PEXPIRE', ballot, halfLife)
  end

  local function makeRoom(ranking)
    local faded = redis.call('ZCOUNT', ranking, '-inf', '(' .. now)
    if faded > 0 then return redis.call('ZREMRANGEBYRANK', ranking, 0, math.min(faded, 100) - 1) end
    if redis.call('ZCARD', ranking) < maxItems then return end
    -- Not the lowest: that is the last newcomer, and none would stay long enough to be counted twice.
    local rank = math.floor(chance * math.floor(maxItems / 2))
    redis.call('ZREMRANGEBYRANK', ranking, rank, rank)
  end

  for _, ranking in ipairs(rankings) do
    local score = weight
    local fadesAtMs = tonumber(redis.call('ZSCORE', ranking, item))
    if not fadesAtMs then
      makeRoom(ranking)
    elseif fadesAtMs >= nowMs then
      score = score + 2 ^ ((fadesAtMs - nowMs) / halfLifeMs - 1)
    end
    local lifeMs = halfLifeMs * (1 + math.log(score) / math.log(2))
    redis.call('ZADD', ranking, nowMs + lifeMs, item)
    if redis.call('PTTL', ranking) < lifeMs then redis.call('PEXPIRE', ranking, math.ceil(lifeMs)) end
  end
  return 1
`);

/** Redis's time, and as JSON the best items, each followed by the moment when it fades. */
export const readTop = script({ ranking: 'key', offset: 'number', limit: 'number' }).returning<
  [nowMs: number, entries: string]
>(`
  local entries = redis.call('ZRANGE', ranking, offset, offset + limit - 1, 'REV', 'WITHSCORES')
  -- One string, because the client takes longer over a reply of many.
  return { nowMs, #entries > 0 and cjson.encode(entries) or '[]' }
`);

/** Redis's time, and the moment when each item fades. */
export const readItems = script({ ranking: 'key', items: 'strings' }).returning<
  [nowMs: number, fadesAtMs: (string | null)[]]
>(`
  return { nowMs, redis.call('ZMSCORE', ranking, unpack(items)) }
`);
