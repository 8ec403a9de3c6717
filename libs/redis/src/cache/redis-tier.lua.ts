import { script } from '../core/script.js';
import { TOKEN_LENGTH } from '../core/token.js';

/**
 * Replaces an entry if it still starts with the `expected` token ('' for no entry); an empty `replacement`
 * deletes it. Taking, renewing, filling and giving up a lease are all this one step.
 */
export const swapEntry = script({
  entry: 'key',
  expected: 'string',
  replacement: 'string',
  ttlMs: 'string',
}).returning<0 | 1>(`
  if expected == '' then return redis.call('SET', entry, replacement, 'PX', ttlMs, 'NX') and 1 or 0 end
  if redis.call('GETRANGE', entry, '0', '${TOKEN_LENGTH - 1}') ~= expected then return 0 end
  if replacement == '' then redis.call('UNLINK', entry) else redis.call('SET', entry, replacement, 'PX', ttlMs) end
  return 1
`);

/** A tag's token, which is `fresh` if it had none. The tag then lives for at least `ttlMs`. */
export const keepTag = script({ tag: 'key', fresh: 'string', ttlMs: 'string' }).returning<string>(`
  local token = redis.call('SET', tag, fresh, 'NX', 'GET', 'PX', ttlMs)
  if token then redis.call('PEXPIRE', tag, ttlMs, 'GT') end
  return token or fresh
`);

/** Deletes the tag that every entry has, unless these server processes are the ones noted before. */
export const dropIfServersChanged = script({ everything: 'key', note: 'key', incarnation: 'string' })
  .returning<null>(`
  if redis.call('SET', note, incarnation, 'GET') ~= incarnation then redis.call('DEL', everything) end
`);
