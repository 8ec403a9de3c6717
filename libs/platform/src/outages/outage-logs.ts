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

const refusalsByCode = new Map<string, OutageLog>([['overloaded', new OutageLog('503 overloaded')]]);

/** Logs a run of 503s with one code as one outage, unless Redis or Postgres has told of it already. */
export function logRefusal(code: string, cause: unknown): void {
  // Readiness fails for a lost Postgres or a shutdown, and each has a line of its own.
  if (code === 'not_ready') return;
  // Unlike overload, these may hit a route that is seldom called, so a short calm proves nothing.
  if (!refusalsByCode.has(code)) refusalsByCode.set(code, new OutageLog(`503 ${code}`, '1m'));
  const log = refusalsByCode.get(code)!;
  logFailure(cause, log);
  log.worked();
}
