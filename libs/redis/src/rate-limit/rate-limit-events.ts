import { channel } from 'node:diagnostics_channel';
import { isAllowed, type Verdict } from './verdict.js';

/** The `diagnostics_channel` on which every `RateLimitEvent` is published. */
export const RATE_LIMIT_CHANNEL = 'hotshelf:rate-limit';

/** One decision on one request's limits. A `peek` is none. */
export interface RateLimitEvent {
  allowed: boolean;
  /** `memory` repeats a recent refusal by Redis. `fallback` is `whenRedisDown` at work. */
  source: 'redis' | 'memory' | 'fallback';
}

const events = channel(RATE_LIMIT_CHANNEL);

export function publishDecision(verdict: Verdict, source: RateLimitEvent['source']): void {
  if (events.hasSubscribers) events.publish({ allowed: isAllowed(verdict), source } satisfies RateLimitEvent);
}
