import { script } from '@hotshelf/redis';

/** `opened` is how many products have a counter on this day. Past `maxProducts`, some have gone without. */
export const countVisitor = script({
  shop: 'key',
  product: 'key',
  opened: 'key',
  visitor: 'string',
  maxProducts: 'number',
  expiresAtMs: 'string',
}).returning<null>(`
  if redis.call('PFADD', shop, visitor) == 1 then redis.call('PEXPIREAT', shop, expiresAtMs) end
  if redis.call('EXISTS', product) == 1 then
    redis.call('PFADD', product, visitor)
    return
  end
  if redis.call('INCR', opened) <= maxProducts then
    redis.call('PFADD', product, visitor)
    redis.call('PEXPIREAT', product, expiresAtMs)
  end
  redis.call('PEXPIREAT', opened, expiresAtMs)
`);

export const markActive = script({ bitmap: 'key', bit: 'string', expiresAtMs: 'string' }).returning<null>(`
  if redis.call('SETBIT', bitmap, bit, 1) == 0 then redis.call('PEXPIREAT', bitmap, expiresAtMs) end
`);

/** How many of the bitmaps in a row, from the first, have the bit set. */
export const countRun = script({ bitmaps: 'keys', bit: 'string' }).returning<number>(`
  for i, bitmap in ipairs(bitmaps) do
    if redis.call('GETBIT', bitmap, bit) == 0 then return i - 1 end
  end
  return #bitmaps
`);
