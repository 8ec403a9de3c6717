import { isRedisUnavailable } from '@hotshelf/redis';

/** For `.catch`: gives `fallback` while Redis is unavailable, and throws any other error again. */
export function ifRedisIsDown<Fallback>(fallback: Fallback): (error: unknown) => Fallback {
  return (error) => {
    if (isRedisUnavailable(error)) return fallback;
    throw error;
  };
}
