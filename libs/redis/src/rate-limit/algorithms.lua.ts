// Each algorithm is the body of a function of (limit, windowMs, capacity, cost) that returns two others:
//   take(key, isReal)    gives remaining, retryAfterMs (0 if allowed), resetMs; charges only if allowed and real
//   refund(key, atMs)    gives back a charge made at that moment
// A cost of 0 is always allowed and never real, also where a lowered limit is already overspent.
// Times go to Redis as text, since some versions would write a large number with an exponent.

/** The count and the window's end. A window opens with its first request. */
export const FIXED_WINDOW = `
  local function take(key, isReal)
    local state, used, endsAt = call('GET', key), 0, nowMs
    if state then used, endsAt = decode('dd', state) end
    local isNew = endsAt <= nowMs
    if isNew then used, endsAt = 0, nowMs end
    if used + cost > limit and cost > 0 then
      return max(0, limit - used), (isNew or cost > limit) and windowMs or endsAt - nowMs, endsAt - nowMs
    end
    if isReal then
      if isNew then endsAt = nowMs + windowMs end
      used = used + cost
      state = encode('dd', used, endsAt)
      if isNew then call('SET', key, state, 'PX', format('%d', windowMs)) else call('SETRANGE', key, '0', state) end
    end
    return used < limit and limit - used or 0, 0, endsAt - nowMs
  end

  local function refund(key, atMs)
    local state = call('GET', key)
    if not state then return end
    local used, endsAt = decode('dd', state)
    if endsAt - windowMs > atMs then return end
    if used > cost then call('SETRANGE', key, '0', encode('dd', used - cost, endsAt)) else call('DEL', key) end
  end
  return take, refund
`;

/**
 * What the bucket lacks of being full, and when that was. A token is `windowMs` units and `limit` units
 * flow back each millisecond, so all numbers are whole. The key expires when the bucket would be full.
 */
export const TOKEN_BUCKET = `
  local full, price = capacity * windowMs, cost * windowMs
  -- Most clients come with a full bucket, and so get the same expiry.
  local ttlMs, ttlText

  local function change(key, by)
    local state, lacking, atMs = call('GET', key), 0, nowMs
    if state then lacking, atMs = decode('dd', state) end
    if atMs < nowMs then lacking = lacking - (nowMs - atMs) * limit end
    if lacking < 0 then lacking = 0 end
    local fits = by < 0 or lacking + by <= full
    if fits then lacking = lacking + by end
    local fullInMs = lacking > 0 and ceil(lacking / limit) or 0
    if fits and by ~= 0 then
      if fullInMs ~= ttlMs then ttlMs, ttlText = fullInMs, format('%d', fullInMs) end
      if lacking > 0 then call('SET', key, encode('dd', lacking, nowMs), 'PX', ttlText) else call('DEL', key) end
    end
    return lacking, fullInMs, fits
  end

  local function take(key, isReal)
    if limit == 0 then return 0, cost > 0 and windowMs or 0, 0 end
    local lacking, fullInMs, fits = change(key, isReal and price or 0)
    local left = lacking < full and full - lacking or 0
    local remaining = (left - left % windowMs) / windowMs
    if (isReal and fits) or price <= left then return remaining, 0, fullInMs end
    return remaining, price > full and windowMs or ceil((lacking + price - full) / limit), fullInMs
  end
  return take, function(key) change(key, -price) end
`;

/** A list with the moment of each admitted unit of cost, oldest first. Equal moments are separate entries. */
export const SLIDING_LOG = `
  local expiredUpTo, nowText, windowText = nowMs - windowMs, format('%d', nowMs), format('%d', windowMs)

  local function leavesInMs(key, index)
    return (call('LINDEX', key, index) or 0) - expiredUpTo
  end

  local function dropExpired(key)
    local oldest = call('LINDEX', key, '0')
    while oldest and tonumber(oldest) <= expiredUpTo do
      local head, expired = call('LRANGE', key, '0', '15'), 1
      while head[expired + 1] and tonumber(head[expired + 1]) <= expiredUpTo do expired = expired + 1 end
      call('LTRIM', key, expired, '-1')
      oldest = head[expired + 1] or call('LINDEX', key, '0')
    end
    return oldest and call('LLEN', key) or 0
  end

  local function take(key, isReal)
    local used = dropExpired(key)
    local excess = used + cost - limit
    if isReal and excess <= 0 then
      for _ = 1, cost do call('RPUSH', key, nowText) end
      call('PEXPIRE', key, windowText)
      return -excess, 0, windowMs
    end
    local retryAfterMs = 0
    if excess > 0 and cost > 0 then retryAfterMs = excess > used and windowMs or max(1, leavesInMs(key, excess - 1)) end
    return max(0, limit - used), retryAfterMs, max(0, leavesInMs(key, '-1'))
  end
  return take, function(key, atMs) call('LREM', key, -cost, format('%d', atMs)) end
`;
