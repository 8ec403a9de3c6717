import { LRUCache } from 'lru-cache';
import type { Charge } from './limit.js';
import { resultOf, type Verdict } from './verdict.js';

const MAX_CLIENTS = 100_000;

interface Window {
  used: number;
  endsAt: number;
}

/** For while Redis is down: each limit as a fixed window of the same size and rate, within this process. */
export class LocalLimiter {
  readonly #windows = new LRUCache<string, Window>({ maxSize: MAX_CLIENTS, sizeCalculation: () => 1 });

  decide(charges: readonly Charge[], isReal: boolean): Verdict {
    const now = Math.floor(performance.now());
    const asked = new Map<string, number>();
    const counts = charges.map((charge) => {
      const { key, limit } = charge;
      const window = this.#windowOf(charge, now);
      const isCounted = limit.terms.whenRedisDown !== 'allow' && limit.cost > 0;
      // One request may charge a counter more than once.
      const used = (asked.get(key) ?? window.used) + limit.cost;
      if (isCounted) asked.set(key, used);
      return { ...charge, window, isCounted, fits: !isCounted || used <= limit.capacity };
    });
    const taken =
      isReal && counts.every(({ fits }) => fits) ? counts.filter(({ isCounted }) => isCounted) : [];
    for (const { key, window } of taken) {
      window.used = asked.get(key)!;
      this.#windows.set(key, window);
    }
    return {
      results: counts.map(({ limit, window: { used, endsAt }, fits }) =>
        resultOf(Math.max(0, limit.capacity - used), fits ? 0 : endsAt - now, used > 0 ? endsAt - now : 0),
      ),
      refund: () =>
        taken.forEach(({ limit, window, isRefundable }) => isRefundable && (window.used -= limit.cost)),
    };
  }

  reset(key: string): void {
    this.#windows.delete(key);
  }

  #windowOf({ key, limit: { limit, capacity, windowMs } }: Charge, now: number): Window {
    const window = this.#windows.get(key);
    if (window && window.endsAt > now) return window;
    return { used: 0, endsAt: now + (limit === 0 ? windowMs : Math.ceil((windowMs * capacity) / limit)) };
  }
}
