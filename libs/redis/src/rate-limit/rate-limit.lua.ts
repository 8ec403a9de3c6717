import { script } from '../core/script.js';
import { FIXED_WINDOW, SLIDING_LOG, TOKEN_BUCKET } from './algorithms.lua.js';

/** Numbers per key in the reply: remaining, retryAfterMs and resetMs. Redis's clock comes last. */
export const REPLY_WIDTH = 3;

/** Any other action is the moment of a charge to give back. */
export const LOOK = 0;
export const TAKE = 1;

/**
 * Decides a batch of requests. `plan` is one flat JSON list, since a lone request pays for each table that Lua builds:
 * - the number of rules, then each one's `algorithm, limit, windowMs, capacity, cost`;
 * - runs of `count, action, width, ...uses`: `count` requests in a row, each with `width` keys, whose `uses` are
 *   places among the rules.
 */
export const decide = script({ keys: 'keys', plan: 'string' }).returning<number[]>(`
  local call, encode, decode, format = redis.call, struct.pack, struct.unpack, string.format
  local max, ceil = math.max, math.ceil

  local function prepare(algorithm, limit, windowMs, capacity, cost)
    if algorithm == 'fixed-window' then ${FIXED_WINDOW}
    elseif algorithm == 'token-bucket' then ${TOKEN_BUCKET}
    else ${SLIDING_LOG} end
  end

  plan = cjson.decode(plan)
  local rules, reply, at, i = {}, { 0, 0, 0, 0 }, 2, 0
  for use = 1, plan[1] do
    local take, refund = prepare(unpack(plan, at, at + 4))
    rules[use] = { take = take, refund = refund, charges = plan[at + 4] > 0 }
    at = at + 5
  end

  local function refund(i, rule, atMs)
    if rule.charges then rule.refund(keys[i], atMs) end
    local last = i * ${REPLY_WIDTH}
    reply[last - 2], reply[last - 1], reply[last] = rule.take(keys[i], false)
  end

  while plan[at] do
    local count, action, width, uses = plan[at], plan[at + 1], plan[at + 2], at + 2
    for _ = 1, count do
      local isReal = action == ${TAKE}
      for place = 1, width do
        i = i + 1
        local rule, last = rules[plan[uses + place]], i * ${REPLY_WIDTH}
        if action > ${TAKE} then
          refund(i, rule, action)
        else
          local remaining, retryAfterMs, resetMs = rule.take(keys[i], isReal and rule.charges)
          reply[last - 2] = remaining
          reply[last - 1] = retryAfterMs
          reply[last] = resetMs
          if isReal and retryAfterMs > 0 then
            -- All or nothing: give back what this request took, and only look at the rest.
            for taken = 1, place - 1 do refund(i - place + taken, rules[plan[uses + taken]], nowMs) end
            isReal = false
          end
        end
      end
    end
    at = uses + width + 1
  end
  reply[i * ${REPLY_WIDTH} + 1] = nowMs
  return reply
`);
