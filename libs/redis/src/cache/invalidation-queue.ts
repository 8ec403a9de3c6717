import { Logger } from '@nestjs/common';
import { setTimeout as sleep } from 'node:timers/promises';
import { OutageLog } from '../core/outage-log.js';
import { READ_LEASE_MS } from './bus.lua.js';
import type { Invalidation } from './cache.types.js';

/** Past this many keys and tags, the whole cache is invalidated instead. */
const MAX_OWED = 50_000;
const RETRY_DELAY_MS = 25;

interface Delivery {
  isReachable(): boolean;
  send(invalidation: Invalidation): Promise<void>;
  /** Called when sending starts to fail, and again when it succeeds. */
  onFailing(isFailing: boolean): void;
}

/**
 * The invalidations that this process owes. One round is in flight at a time and carries all that gathered
 * during the one before. A round that fails is kept and tried again until Redis takes it.
 */
export class InvalidationQueue {
  readonly #log = new OutageLog('Cache invalidation');
  readonly #keys = new Set<string>();
  readonly #tags = new Set<string>();
  #everything = false;
  #waiting: ((confirmed: boolean) => void)[] = [];
  #draining: Promise<void> | undefined;
  #failingSince: number | undefined;
  #isStopping = false;

  constructor(private readonly delivery: Delivery) {}

  /** Resolves to true once delivered, or to false once any read lease that might exist has run out. */
  add(invalidation: Invalidation): Promise<boolean> {
    this.#owe(invalidation);
    const confirmed = new Promise<boolean>((resolve) => this.#waiting.push(resolve));
    this.#draining ??= this.#drain();
    return confirmed;
  }

  /** Delivers what it can, and tries no more. */
  async stop(): Promise<void> {
    this.#isStopping = true;
    await this.#draining;
    if (this.#failingSince !== undefined)
      Logger.warn('Stopping with invalidations that Redis never took.', 'Cache');
  }

  async #drain(): Promise<void> {
    do {
      const waiting = this.#waiting;
      this.#waiting = [];
      const isSent = await this.#sendRound();
      if (isSent === (this.#failingSince !== undefined)) {
        this.#failingSince = isSent ? undefined : performance.now();
        this.delivery.onFailing(!isSent);
      }
      if (isSent || performance.now() - this.#failingSince! >= READ_LEASE_MS) {
        for (const resolve of waiting) resolve(isSent);
      } else {
        this.#waiting = waiting.concat(this.#waiting);
      }
      if (!isSent) await sleep(RETRY_DELAY_MS);
    } while (this.#waiting.length > 0 || (this.#failingSince !== undefined && !this.#isStopping));
    this.#draining = undefined;
  }

  async #sendRound(): Promise<boolean> {
    if (!this.delivery.isReachable()) return false;
    const round = this.#take();
    try {
      await this.delivery.send(round);
      this.#log.worked();
      return true;
    } catch (error) {
      this.#log.failed(error);
      this.#owe(round);
      return false;
    }
  }

  #owe({ keys, tags, everything }: Invalidation): void {
    for (const key of keys) this.#keys.add(key);
    for (const tag of tags) this.#tags.add(tag);
    this.#everything ||= everything === true || this.#keys.size + this.#tags.size > MAX_OWED;
    if (this.#everything) this.#forgetNames();
  }

  #take(): Invalidation {
    const round = { keys: [...this.#keys], tags: [...this.#tags], everything: this.#everything };
    this.#forgetNames();
    this.#everything = false;
    return round;
  }

  #forgetNames(): void {
    this.#keys.clear();
    this.#tags.clear();
  }
}
