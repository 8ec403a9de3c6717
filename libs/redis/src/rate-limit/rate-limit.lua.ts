import { script } from '../core/script.js';
import { FIXED_WINDOW, SLIDING_LOG, TOKEN_BUCKET } from './algorithms.lua.js';

/** Numbers per key in the reply: remaining, retryAfterMs and resetMs. Redis's clock comes last. */
export const REPLY_WIDTH = 3;

/** Any other action is the moment of a charge to give back. */
export const LOOK = 0;
export const TAKE = 1;

/** `count` requests in a row, each with one key per item of `uses`, which are places among the batch's rules. */
export type Run = [count: number, action: number, uses: number[]];

/** Decides a batch of requests. `rules` and `runs` are JSON. */
export const decide = script({ keys: 'keys', rules: 'string', runs: 'string' }).returning<number[]>(`
  local call, encode, decode, max, ceil = redis.call, struct.pack, struct.unpack, math.max, math.ceil
  local packed, reply, takes, refunds, charges, needsStrings = {}, {}, {}, {}, {}, false
  -- Redis formats a number argument slowly, and anew for each command.
  local text = setmetatable({}, { __index = function(known, number)
    known[number] = string.format('%d', number)
    return known[number]
  end })
  local algorithms = {
    ['fixed-window'] = function(limit, windowMs, capacity, cost) ${FIXED_WINDOW} end,
    ['token-bucket'] = function(limit, windowMs, capacity, cost) ${TOKEN_BUCKET} end,
    ['sliding-log'] = function(limit, windowMs, capacity, cost) ${SLIDING_LOG} end,
  }

  for use, rule in ipairs(cjson.decode(rules)) do
    takes[use], refunds[use] = algorithms[rule.algorithm](rule.limit, rule.windowMs, rule.capacity, rule.cost)
    charges[use] = rule.cost > 0
    needsStrings = needsStrings or rule.algorithm ~= 'sliding-log'
  end
  if needsStrings then
    local values = call('MGET', unpack(keys))
    for i = 1, #keys do packed[keys[i]] = values[i] end
  end

  local function refund(i, use, atMs)
    if charges[use] then refunds[use](keys[i], atMs) end
    local at = i * ${REPLY_WIDTH}
    reply[at - 2], reply[at - 1], reply[at] = takes[use](keys[i], false)
  end

  local i = 0
  for _, run in ipairs(cjson.decode(runs)) do
    local count, action, uses = unpack(run)
    for _ = 1, count do
      local isReal = action == ${TAKE}
      for place = 1, #uses do
        i = i + 1
        local use, at = uses[place], i * ${REPLY_WIDTH}
        if action > ${TAKE} then
          refund(i, use, action)
        else
          local remaining, retryAfterMs, resetMs = takes[use](keys[i], isReal and charges[use])
          reply[at - 2] = remaining
          reply[at - 1] = retryAfterMs
          reply[at] = resetMs
          if isReal and retryAfterMs > 0 then
            -- All or nothing: give back what this request took, and only look at the rest.
            for taken = 1, place - 1 do refund(i - place + taken, uses[taken], nowMs) end
            isReal = false
          end
        end
      end
    end
  end
  reply[#reply + 1] = nowMs
  return reply
`);
