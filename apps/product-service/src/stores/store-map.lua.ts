import { script } from '@hotshelf/redis';

// places: the geo set. rows: id -> JSON, deleted stores included. Its field '', which no id can be, holds the
// number of places and is there only since a clear.
const KEYS = { places: 'key', rows: 'key' } as const;
const IS_WHOLE = `tonumber(redis.call('HGET', rows, '')) == redis.call('ZCARD', places)`;

/** Redis moves each place by up to half a metre, which can change the order of near ties. */
const SLACK_KM = 0.005;

export const writeStore = script({ ...KEYS, json: 'string', lng: 'string', lat: 'string' }).returning<null>(`
  local store = cjson.decode(json)
  local old = redis.call('HGET', rows, store.id)
  if old and cjson.decode(old).version >= store.version then return end
  redis.call('HSET', rows, store.id, json)
  local growth = store.deleted and -redis.call('ZREM', places, store.id)
    or redis.call('GEOADD', places, lng, lat, store.id)
  if growth ~= 0 and redis.call('HEXISTS', rows, '') == 1 then redis.call('HINCRBY', rows, '', growth) end
`);

/** A JSON list of the nearest stores, with any that may tie with the last. Null if a key has gone missing. */
export const searchStores = script({
  ...KEYS,
  lng: 'string',
  lat: 'string',
  radiusKm: 'number',
  limit: 'number',
}).returning<string | null>(`
  if not (${IS_WHOLE}) then return false end
  local function within(km, ...)
    return redis.call('GEOSEARCH', places, 'FROMLONLAT', lng, lat, 'BYRADIUS', km + ${SLACK_KM}, 'km', 'WITHDIST', ...)
  end
  local found = within(radiusKm, 'ASC', 'COUNT', limit + 1)
  if #found > limit and found[limit + 1][2] - found[limit][2] < ${SLACK_KM} then found = within(found[limit][2]) end
  for i, place in ipairs(found) do found[i] = redis.call('HGET', rows, place[1]) end
  return '[' .. table.concat(found, ',') .. ']'
`);

export const clearStores = script(KEYS).returning<null>(`
  redis.call('UNLINK', places, rows)
  redis.call('HSET', rows, '', 0)
`);

export const countStores = script(KEYS).returning<number | null>(`
  return ${IS_WHOLE} and redis.call('ZCARD', places)
`);
