import { LRUCache } from 'lru-cache';
import type { RateLimitResult } from './rate-limit.types.js';

const MAX_CLIENTS = 100_000;

/** Fixed windows in this process's memory, for while Redis is down. */
export class LocalLimiter {
  readonly #windows = new LRUCache<string, { used: number; endsAt: number }>({
    maxSize: MAX_CLIENTS,
    sizeCalculation: () => 1,
  });

  take(key: string, limit: number, windowMs: number, charge: number): RateLimitResult {
    const now = Math.floor(performance.now());
    let window = this.#windows.get(key);
    if (!window || window.endsAt <= now) window = { used: 0, endsAt: now + windowMs };
    const resetMs = window.endsAt - now;
    if (window.used >= limit) return { allowed: false, remaining: 0, retryAfterMs: resetMs, resetMs };
    window.used += charge;
    if (charge > 0) this.#windows.set(key, window);
    return { allowed: true, remaining: limit - window.used, retryAfterMs: 0, resetMs };
  }

  reset(key: string): void {
    this.#windows.delete(key);
  }
}
