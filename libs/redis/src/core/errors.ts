export type ErrorCode =
  | 'INVALID_OPTION'
  | 'REDIS_UNAVAILABLE'
  | 'REDIS_REFUSED'
  | 'LOCK_BUSY'
  | 'LOCK_LOST'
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

/** Refuses anything but a whole number of at least `min`. */
export function requireInteger(option: string, value: number, min: number): number {
  if (Number.isSafeInteger(value) && value >= min) return value;
  throw new HotshelfError(
    'INVALID_OPTION',
    `${option} must be a whole number of ${min} or more, not ${value}.`,
  );
}
