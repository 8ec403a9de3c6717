import { script } from '../core/script.js';

// The filter is one string, so that its "complete" mark disappears with its bits:
// 16 bytes of fingerprint, 16 that name this generation, 1 for the mark, then the bits.
export const HEADER_BITS = 33 * 8;

/** Sets bits, first starting afresh if the filter is missing or not the expected one. Returns its generation. */
export const setBits = script({
  filter: 'key',
  fingerprint: 'string',
  fresh: 'string',
  offsets: 'strings',
}).returning<string>(`
  if redis.call('GETRANGE', filter, 0, 15) ~= fingerprint then
    redis.call('UNLINK', filter)
    redis.call('SET', filter, fingerprint .. fresh .. '0')
  end
  for _, offset in ipairs(offsets) do redis.call('SETBIT', filter, offset, '1') end
  return redis.call('GETRANGE', filter, 16, 31)
`);

/** Marks the filter complete, unless it was lost since `generation` was read. */
export const markComplete = script({ filter: 'key', generation: 'string' }).returning<0 | 1>(`
  if redis.call('GETRANGE', filter, 16, 31) ~= generation then return 0 end
  redis.call('SETRANGE', filter, 32, '1')
  return 1
`);

export const testBits = script({ filter: 'key', fingerprint: 'string', offsets: 'strings' }).returning<
  'incomplete' | 'absent' | 'set'
>(`
  local header = redis.call('GETRANGE', filter, 0, 32)
  if header:sub(1, 16) ~= fingerprint or header:sub(33) ~= '1' then return 'incomplete' end
  for _, offset in ipairs(offsets) do
    if redis.call('GETBIT', filter, offset) == 0 then return 'absent' end
  end
  return 'set'
`);
