export type ErrorCode =
  | 'INVALID_OPTION'
  | 'REDIS_UNAVAILABLE'
  | 'REDIS_REFUSED'
  | 'LOCK_BUSY'
  | 'LOCK_LOST'
  | 'POOL_FULL'
  | 'CACHE_UNSAFE_KEY'
  | 'CACHE_UNSUPPORTED_VALUE'
  | 'CACHE_NO_SCOPE'
  | 'CACHE_LOAD_STUCK';

/** Every error that this library throws. Match on `code`; the message is for people. */
export class HotshelfError extends Error {
  override readonly name = 'HotshelfError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** True when Redis could not be reached, did not answer in time, or cannot take commands just now. */
export function isRedisUnavailable(error: unknown): boolean {
  return error instanceof HotshelfError && error.code === 'REDIS_UNAVAILABLE';
}

/** Refuses anything but a whole number from `min` to `max`. */
export function requireInteger(option: string, value: number, min: number, max = Infinity): number {
  if (Number.isSafeInteger(value) && value >= min && value <= max) return value;
  const range = max === Infinity ? `of ${min} or more` : `from ${min} to ${max}`;
  throw new HotshelfError('INVALID_OPTION', `${option} must be a whole number ${range}, not ${value}.`);
}

/** Refuses an id that is long, or that would not come back from Redis as it was given. */
export function requireId(option: string, value: string): string {
  if (typeof value === 'string' && /^\P{Surrogate}{1,255}$/u.test(value)) return value;
  throw new HotshelfError(
    'INVALID_OPTION',
    `${option} must be text of 1 to 255 characters, with no half of a surrogate pair.`,
  );
}
