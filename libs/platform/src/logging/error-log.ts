import { Logger } from '@nestjs/common';

const QUIET_MS = 60_000;

/** Logs the failures of something that keeps retrying, at most once a minute. */
export function errorLog(context: string): (error: Error) => void {
  let quietUntilMs = 0;
  return (error) => {
    if (performance.now() < quietUntilMs) return;
    quietUntilMs = performance.now() + QUIET_MS;
    Logger.warn(`${error.message || error.name} (further errors are left out for a minute)`, context);
  };
}
