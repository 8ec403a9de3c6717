import { script } from '../core/script.js';

/** Makes pools due now. Returns those that would be more than `maxPools`. */
export const wake = script({ schedule: 'key', pools: 'strings', maxPools: 'number' }).returning<string[]>(`
  local refused = {}
  for _, pool in ipairs(pools) do
    if redis.call('ZSCORE', schedule, pool) or redis.call('ZCARD', schedule) < maxPools then
      redis.call('ZADD', schedule, 'LT', nowUs, pool)
    else
      refused[#refused + 1] = pool
    end
  end
  return refused
`);

/** Hides the pools that are longest due from other workers, until a time that also identifies this turn. */
export const takeDue = script({ schedule: 'key', count: 'number', hideMs: 'number' }).returning<
  [hiddenUntilUs: number, pools: string[]]
>(`
  local hiddenUntilUs = nowUs + hideMs * 1000
  local pools = redis.call('ZRANGE', schedule, '-inf', nowUs, 'BYSCORE', 'LIMIT', 0, count)
  for _, pool in ipairs(pools) do redis.call('ZADD', schedule, hiddenUntilUs, pool) end
  return { hiddenUntilUs, pools }
`);

/** Sets a pool's next turn, or drops it if `restMs` is -1. A pool that was woken or taken since is left alone. */
export const putBack = script({
  schedule: 'key',
  pool: 'string',
  hiddenUntilUs: 'number',
  restMs: 'number',
}).returning<0 | 1>(`
  if tonumber(redis.call('ZSCORE', schedule, pool)) ~= hiddenUntilUs then return 0 end
  if restMs < 0 then return redis.call('ZREM', schedule, pool) end
  return redis.call('ZADD', schedule, nowUs + restMs * 1000, pool)
`);
