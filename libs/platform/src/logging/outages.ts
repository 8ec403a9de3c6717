import { OutageLog } from '@hotshelf/redis';
import { isDatabaseUnavailable } from '../database/database-errors.js';

/** Shared by every request and routine of the process. */
export const postgresOutage = new OutageLog('Postgres');

/** Shared by BullMQ's connections, which the breaker does not cover. */
export const queueOutage = new OutageLog('Queues');

/** Counts a failure towards the outage of Postgres if that caused it, and otherwise towards `own`. */
export function logFailure(error: unknown, own: OutageLog): void {
  (isDatabaseUnavailable(error) ? postgresOutage : own).failed(error);
}
