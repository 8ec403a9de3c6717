import { script } from '../core/script.js';

/** The log is a list of the times of admitted requests, oldest first. A `charge` of 0 only looks. */
export const slidingLog = script({ log: 'key', limit: 'number', windowMs: 'number', charge: 'number' })
  .returning<[allowed: 0 | 1, remaining: number, retryAfterMs: number, resetMs: number]>(`
  local function leavesInMs(index) return (redis.call('LINDEX', log, index) or 0) + windowMs - nowMs end
  local used = redis.call('LLEN', log)
  while used > 0 and leavesInMs(0) <= 0 do
    redis.call('LPOP', log)
    used = used - 1
  end
  if used >= limit then return { 0, 0, leavesInMs(used - limit), leavesInMs(-1) } end
  if charge == 0 then return { 1, limit - used, 0, math.max(0, leavesInMs(-1)) } end
  redis.call('RPUSH', log, nowMs)
  redis.call('PEXPIRE', log, windowMs)
  return { 1, limit - used - 1, 0, windowMs }
`);
