import { Problem } from '@hotshelf/platform';
import pLimit, { type LimitFunction } from 'p-limit';

const MAX_WAITING = 200;
const MAX_WAIT_MS = 10_000;

/** Lets only a few costly reads of one kind run at a time, so that others still get a connection and a core. */
export class Turns {
  private readonly limit: LimitFunction;

  constructor(
    private readonly kind: 'facets' | 'searches',
    atOnce: number,
  ) {
    this.limit = pLimit(atOnce);
  }

  /** Refuses with a 503 when too many are waiting, or the turn comes too late. */
  async take<Result>(read: () => Promise<Result>): Promise<Result> {
    if (this.limit.pendingCount >= MAX_WAITING) throw this.busy();
    const lateAt = performance.now() + MAX_WAIT_MS;
    return this.limit(() => (performance.now() < lateAt ? read() : Promise.reject(this.busy())));
  }

  private busy(): Problem {
    return new Problem(503, `${this.kind}_busy`, `Too many ${this.kind} are waiting. Try again shortly.`);
  }
}
