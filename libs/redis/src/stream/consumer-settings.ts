import { requireDuration, toMs } from '../core/duration.js';
import { requireInteger } from '../core/errors.js';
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
  return {
    concurrency: requireInteger('concurrency', concurrency, 1, MAX_CONCURRENCY),
    maxAttempts: requireInteger('maxAttempts', maxAttempts, 1),
    firstBackoffMs: toMs(backoff),
    claimAfterMs: requireDuration('claimAfter', claimAfter, '100ms'),
  };
}
