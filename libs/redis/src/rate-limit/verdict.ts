import type { RateLimitResult } from './rate-limit.types.js';

/** The answer to one request's charges. */
export interface Verdict {
  /** One per charge. Undefined where a charge was not looked at. */
  results: (RateLimitResult | undefined)[];
  /** Gives back the refundable charges. */
  refund?: () => void;
}

export function resultOf(remaining: number, retryAfterMs: number, resetMs: number): RateLimitResult {
  return { allowed: retryAfterMs === 0, remaining, retryAfterMs, resetMs };
}

export function isAllowed({ results }: Verdict): boolean {
  return results.every((result) => result?.allowed !== false);
}

/** The tightest of each figure. */
export function overall({ results }: Verdict): RateLimitResult {
  if (results.length === 1 && results[0]) return results[0];
  const known = results.filter((result) => result !== undefined);
  return resultOf(
    Math.min(...known.map(({ remaining }) => remaining)),
    Math.max(0, ...known.map(({ retryAfterMs }) => retryAfterMs)),
    Math.max(0, ...known.map(({ resetMs }) => resetMs)),
  );
}
