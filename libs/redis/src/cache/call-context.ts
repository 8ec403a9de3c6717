import { AsyncLocalStorage } from 'node:async_hooks';
import type { Invalidation } from './cache.types.js';

interface Frame {
  /** Work that outlives a load or a transaction keeps its frame, but is no longer inside it. */
  open: boolean;
  /** Present in a transaction: what to invalidate at its end. */
  deferred: Invalidation[] | undefined;
  outer: Frame | undefined;
}

/**
 * Knows whether the calling code runs inside a loader or a database transaction. Reads in either bypass
 * the cache: a loader could fix an old value into its own entry, and a transaction sees rows that others
 * must not.
 */
export class CallContext {
  readonly #storage = new AsyncLocalStorage<Frame>();
  #openFrames = 0;

  get bypassesCache(): boolean {
    return this.#openFrames > 0 && this.#innermost() !== undefined;
  }

  /** Hands an invalidation to the enclosing transactions. False when there is none. */
  defer(invalidation: Invalidation): boolean {
    let isDeferred = false;
    // Each of them gets it: an inner one may be a savepoint, or may commit by itself.
    for (let frame = this.#storage.getStore(); frame; frame = frame.outer) {
      if (frame.open && frame.deferred?.push(invalidation)) isDeferred = true;
    }
    return isDeferred;
  }

  /** Runs a loader, or with `deferred` a transaction. */
  async enter<T>(work: () => T | PromiseLike<T>, deferred?: Invalidation[]): Promise<T> {
    const frame = { open: true, deferred, outer: this.#innermost() };
    this.#openFrames++;
    try {
      // Resolved within the frame, since a query builder only starts its work when it is awaited.
      return await this.#storage.run(frame, () => Promise.resolve(work()));
    } finally {
      frame.open = false;
      this.#openFrames--;
    }
  }

  /** Before Node 24, an enabled `AsyncLocalStorage` slows down every promise in the process. */
  restIfIdle(): void {
    if (this.#openFrames === 0) this.#storage.disable();
  }

  #innermost(): Frame | undefined {
    let frame = this.#storage.getStore();
    while (frame && !frame.open) frame = frame.outer;
    return frame;
  }
}
