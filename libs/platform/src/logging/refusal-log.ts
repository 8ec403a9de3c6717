import { OutageLog } from '@hotshelf/redis';
import { logFailure } from './outages.js';

const byCode = new Map<string, OutageLog>([['overloaded', new OutageLog('503 overloaded')]]);

/** Logs a run of 503s with one code as one outage, unless Redis or Postgres has told of it already. */
export function logRefusal(code: string, cause: unknown): void {
  // Readiness fails for a lost Postgres or a shutdown, and each has a line of its own.
  if (code === 'not_ready') return;
  // Unlike overload, these may hit a route that is seldom called, so a short calm proves nothing.
  if (!byCode.has(code)) byCode.set(code, new OutageLog(`503 ${code}`, '1m'));
  const log = byCode.get(code)!;
  logFailure(cause, log);
  log.worked();
}
