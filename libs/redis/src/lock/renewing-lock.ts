import { HotshelfError } from '../core/errors.js';
import type { Claim } from './claim.js';
import type { Lock } from './lock.types.js';

const RENEWALS_PER_TTL = 3;
const RETRIES_PER_TTL = 20;
const GONE = 'it expired, or Redis lost its data';

/** Keeps a granted claim alive, and tells its owner when it no longer can. */
export class RenewingLock implements Lock {
  readonly key: string;
  readonly #lost = new AbortController();
  readonly signal = this.#lost.signal;
  #renewal: NodeJS.Timeout | undefined;
  #expiry: NodeJS.Timeout | undefined;
  #released: Promise<boolean> | undefined;

  /** `onEnd` is called once the lock is lost or released. */
  constructor(
    private readonly claim: Claim,
    readonly fencingToken: number,
    private readonly onEnd: () => void,
  ) {
    this.key = claim.key;
    this.#extend();
  }

  release(): Promise<boolean> {
    return (this.#released ??= this.#release());
  }

  /** Stops renewing and fires the signal. The key stays until `release`, as the work may still be running. */
  lose(reason: string): void {
    this.#stopTimers();
    this.onEnd();
    const message = `The lock ${JSON.stringify(this.claim.name)} was lost: ${reason}. Stop the work and check what it wrote.`;
    this.#lost.abort(new HotshelfError('LOCK_LOST', message));
  }

  async #release(): Promise<boolean> {
    this.#stopTimers();
    const isWithinTtl = this.claim.remainingMs > 0;
    if (!((await this.claim.release()) ?? isWithinTtl)) this.lose(GONE);
    this.onEnd();
    return !this.signal.aborted;
  }

  #extend(): void {
    const { ttlMs, remainingMs } = this.claim;
    this.#stopTimers();
    this.#expiry = setTimeout(() => this.lose(`it could not be renewed within ${ttlMs} ms`), remainingMs);
    this.#renewIn(Math.min(ttlMs / RENEWALS_PER_TTL, remainingMs / 2));
  }

  #renewIn(delayMs: number): void {
    this.#renewal = setTimeout(() => void this.#renew(), delayMs);
  }

  async #renew(): Promise<void> {
    const isOurs = await this.claim.renew().catch(() => undefined);
    if (this.#released || this.signal.aborted) return;
    if (isOurs === undefined) this.#renewIn(this.claim.ttlMs / RETRIES_PER_TTL);
    else if (isOurs) this.#extend();
    else this.lose(GONE);
  }

  #stopTimers(): void {
    clearTimeout(this.#renewal);
    clearTimeout(this.#expiry);
  }
}
