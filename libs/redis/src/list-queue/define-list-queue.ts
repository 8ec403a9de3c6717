import { requireDuration } from '../core/duration.js';
import { HotshelfError, requireInteger } from '../core/errors.js';
import type { ListQueue, ListQueueOptions } from './list-queue.types.js';

/** `const emails = defineListQueue<Email>('emails')` */
export function defineListQueue<Payload>(
  name: string,
  { maxAttempts = 3, backoff = '1s', deadAfter = '30s', maxDeadJobs = 10_000 }: ListQueueOptions = {},
): ListQueue<Payload> {
  if (typeof name !== 'string' || name === '') {
    throw new HotshelfError('INVALID_OPTION', "A queue's name must be a string that is not empty.");
  }
  return {
    name,
    maxAttempts: requireInteger('maxAttempts', maxAttempts, 1),
    backoffMs: requireDuration('backoff', backoff, '1ms', '1d'),
    deadAfterMs: requireDuration('deadAfter', deadAfter, '100ms', '1d'),
    maxDeadJobs: requireInteger('maxDeadJobs', maxDeadJobs, 1),
  };
}
