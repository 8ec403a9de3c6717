import { script } from '../core/script.js';

/** How long a process may serve from memory on one marker, and so the longest it can delay a writer. */
export const READ_LEASE_MS = 1000;

// The bus is one hash: `epoch` (when it was created), `sequence` (invalidations so far), and one field
// per process, `@id`, holding the end of its read lease. Its channels share its slot.
const OPEN_BUS = `
  redis.call('HSETNX', bus, 'epoch', nowMs)
  redis.call('PEXPIRE', bus, 60000)
  local epoch = tonumber(redis.call('HGET', bus, 'epoch'))
`;

/** Extends a process's lease, and says so down its subscription, behind every invalidation sent so far. */
export const renewReadLease = script(
  {
    bus: 'key',
    inbox: 'string',
    holder: 'string',
    askedAt: 'number',
  },
  { allowOom: true },
).returning<number>(`${OPEN_BUS}
  redis.call('HSET', bus, '@' .. holder, nowMs + ${READ_LEASE_MS})
  local sequence = tonumber(redis.call('HGET', bus, 'sequence')) or 0
  redis.call('SPUBLISH', inbox, cjson.encode({ type = 'marker', epoch = epoch, sequence = sequence, askedAt = askedAt }))
  return nowMs
`);

/**
 * Publishes an invalidation and lists who must acknowledge it, with what is left of each one's lease.
 * A bus younger than one lease may have lost its holders, so it lists one that never answers.
 */
export const publishInvalidation = script(
  { bus: 'key', channel: 'string', notice: 'string' },
  { allowOom: true },
).returning<[holder: string, leaseLeftMs: number][]>(`${OPEN_BUS}
  local sequence = redis.call('HINCRBY', bus, 'sequence', 1)
  redis.call('SPUBLISH', channel, cjson.encode({ type = 'invalidation', epoch = epoch, sequence = sequence, notice = notice }))

  local holders = {}
  if nowMs < epoch + ${READ_LEASE_MS} then holders[1] = { 'unknown', epoch + ${READ_LEASE_MS} - nowMs } end
  local fields = redis.call('HGETALL', bus)
  for i = 1, #fields, 2 do
    if fields[i]:sub(1, 1) == '@' then
      local leftMs = fields[i + 1] - nowMs
      if leftMs > 0 then table.insert(holders, { fields[i]:sub(2), leftMs }) else redis.call('HDEL', bus, fields[i]) end
    end
  end
  return holders
`);
