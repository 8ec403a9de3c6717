import type { Charge } from './limit.js';
import type { RateLimitResult } from './rate-limit.types.js';
import { resultOf, type Verdict } from './verdict.js';

const REMEMBER_MS = 1000;
const MAX_REFUSALS = 10_000;

interface Refusal {
  terms: string;
  result: RateLimitResult;
  at: number;
}

/** Answers a flood from memory, for as long as Redis's answer cannot have changed and at most a second. */
export class RecentRefusals {
  readonly #refusals = new Map<string, Refusal>();

  /** Undefined unless one of these very charges was just refused. */
  recall(charges: readonly Charge[]): Verdict | undefined {
    if (this.#refusals.size === 0) return undefined;
    const results = charges.map(({ key, limit, isRefundable }) => {
      const refusal = this.#refusals.get(key);
      if (refusal?.terms !== limit.json || isRefundable) return undefined;
      const { remaining, retryAfterMs, resetMs } = refusal.result;
      const ageMs = Math.floor(performance.now() - refusal.at);
      // The reply took a moment to arrive, so the last part of the wait is left to Redis.
      if (ageMs >= Math.min(REMEMBER_MS, retryAfterMs * 0.9)) return undefined;
      return resultOf(remaining, retryAfterMs - ageMs, Math.max(0, resetMs - ageMs));
    });
    return results.some(Boolean) ? { results } : undefined;
  }

  remember(charges: readonly Charge[], { results }: Verdict): void {
    results.forEach((result, index) => {
      const { key, limit, isRefundable } = charges[index]!;
      // A cheaper request that passed has changed what remains.
      if (result?.allowed && this.#refusals.size > 0) this.forget(key);
      if (result?.allowed !== false || isRefundable || this.#refusals.size >= MAX_REFUSALS) return;
      // A counter that one request charges twice may still have room for either charge alone.
      if (charges.findIndex((charge) => charge.key === key) < index) return;
      if (this.#refusals.size === 0) setTimeout(() => this.#refusals.clear(), REMEMBER_MS).unref();
      this.#refusals.set(key, { terms: limit.json, result: { ...result }, at: performance.now() });
    });
  }

  forget(key: string): void {
    this.#refusals.delete(key);
  }
}
