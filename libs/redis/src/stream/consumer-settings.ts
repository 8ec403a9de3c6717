import { toMs } from '../core/duration.js';
import { HotshelfError, requireInteger } from '../core/errors.js';
import { MAX_CONCURRENCY } from './consumer.lua.js';
import type { ConsumerOptions } from './stream.types.js';

export interface ConsumerSettings {
  concurrency: number;
  maxAttempts: number;
  firstBackoffMs: number;
  claimAfterMs: number;
}

export function consumerSettings(options: ConsumerOptions): ConsumerSettings {
  const { concurrency = 16, maxAttempts = 10, backoff = '1s', claimAfter = '30s' } = options;
  if (requireInteger('concurrency', concurrency, 1) > MAX_CONCURRENCY) {
    throw new HotshelfError(
      'INVALID_OPTION',
      `concurrency may be ${MAX_CONCURRENCY} at most, not ${concurrency}.`,
    );
  }
  if (toMs(claimAfter) < toMs('100ms')) {
    throw new HotshelfError('INVALID_OPTION', `claimAfter must be 100ms or more, not ${claimAfter}.`);
  }
  return {
    concurrency,
    maxAttempts: requireInteger('maxAttempts', maxAttempts, 1),
    firstBackoffMs: toMs(backoff),
    claimAfterMs: toMs(claimAfter),
  };
}
