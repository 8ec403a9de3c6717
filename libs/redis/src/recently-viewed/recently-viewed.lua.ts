import { script } from '../core/script.js';

// A history is a sorted set of items by the microsecond of their last view.

const TRIM_AND_RENEW = `
  redis.call('ZREMRANGEBYRANK', history, 0, -maxItems - 1)
  redis.call('PEXPIRE', history, idleMs)`;

/** Puts an item first, even if the clock has stood still or gone back. Returns 1 if that began the history. */
export const addView = script({ history: 'key', item: 'string', maxItems: 'number', idleMs: 'number' })
  .returning<0 | 1>(`
  local newestUs = redis.call('ZRANGE', history, -1, -1, 'WITHSCORES')[2]
  redis.call('ZADD', history, math.max(nowUs, (newestUs or 0) + 1), item)
  ${TRIM_AND_RENEW}
  return newestUs and 0 or 1
`);

/** The items as JSON, newest first: the client reads one string sooner than many. */
export const readItems = script({ history: 'key', maxItems: 'number' }).returning<string>(`
  local items = redis.call('ZRANGE', history, 0, maxItems - 1, 'REV')
  return #items > 0 and cjson.encode(items) or '[]'
`);

/** Every item, each followed by its time: the form that `copyViews` and `removeViews` take. */
export const readViews = script({ history: 'key' }).returning<string[]>(`
  return redis.call('ZRANGE', history, 0, -1, 'WITHSCORES')
`);

/** An item that is already there keeps the later of its two times. */
export const copyViews = script({ history: 'key', views: 'strings', maxItems: 'number', idleMs: 'number' })
  .returning<null>(`
  for i = 1, #views, 2 do redis.call('ZADD', history, 'GT', views[i + 1], views[i]) end
  ${TRIM_AND_RENEW}
`);

/** Leaves an item that was viewed again since `views` was read. */
export const removeViews = script({ history: 'key', views: 'strings' }).returning<null>(`
  for i = 1, #views, 2 do
    if redis.call('ZSCORE', history, views[i]) == views[i + 1] then redis.call('ZREM', history, views[i]) end
  end
`);
