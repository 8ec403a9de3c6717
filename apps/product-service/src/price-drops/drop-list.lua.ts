import { script } from '@hotshelf/redis';

// An entry is "position productId version formerPrice". Its position is Redis's clock in microseconds, made unique.
// Positions fall from head to tail and never change, which an index into the list would with every push.

/** Each change is "productId version priceBefore price". It replaces or removes the product's older entry. */
export const recordChanges = script({ list: 'key', changes: 'strings', capacity: 'number' }).returning<null>(`
  local held, position = {}, nowUs
  for index, entry in ipairs(redis.call('LRANGE', list, 0, -1)) do
    local at, id, version, formerPrice = string.match(entry, '(%S+) (%S+) (%S+) (%S+)')
    held[id] = { index = index - 1, version = tonumber(version), formerPrice = tonumber(formerPrice) }
    position = math.max(position, tonumber(at))
  end

  local added = {}
  for _, change in ipairs(changes) do
    local id, version, before, price = string.match(change, '(%S+) (%S+) (%S+) (%S+)')
    local old, isDrop = held[id], tonumber(price) < tonumber(before)
    if not old or old.version < tonumber(version) then
      -- Blanking keeps the other indexes true, and lets one LREM do for all.
      if old and (isDrop or tonumber(price) >= old.formerPrice) then redis.call('LSET', list, old.index, '') end
      if isDrop then
        position = position + 1
        added[#added + 1] = string.format('%.0f %s %s %s', position, id, version, before)
      end
    end
  end
  redis.call('LREM', list, 0, '')
  if #added > 0 then redis.call('LPUSH', list, unpack(added, math.max(1, #added - capacity + 1))) end
  redis.call('LTRIM', list, 0, capacity - 1)
`);

/** The first entries whose position is below `before`, found by halving. */
export const readBefore = script({ list: 'key', before: 'number', count: 'number' }).returning<string[]>(`
  local low, high = 0, redis.call('LLEN', list)
  while low < high do
    local middle = math.floor((low + high) / 2)
    local position = tonumber(string.match(redis.call('LINDEX', list, middle), '%S+'))
    if position < before then high = middle else low = middle + 1 end
  end
  return redis.call('LRANGE', list, low, low + count - 1)
`);
