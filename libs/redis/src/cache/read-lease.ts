import type { Redis } from 'ioredis';
import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { Deferred } from '../core/deferred.js';
import type { Bus, BusMessage, Notice, Position } from './bus.js';
import { READ_LEASE_MS } from './bus.lua.js';
import type { Invalidation } from './cache.types.js';

export const EVERYTHING: Invalidation = { keys: [], tags: [], everything: true };

const RENEWALS_PER_LEASE = 4;
/** Covers rounding, and clocks that tick at slightly different rates. */
const MARGIN_MS = 10;

/**
 * This process's right to serve from memory. The marker that grants it comes down the same subscription as
 * invalidations, so its arrival proves that none is still on the way. Writers wait for every holder.
 */
export class ReadLease {
  /** The end of the lease, on `performance.now()`. */
  heldUntil = 0;
  /** Added to `performance.now()`, gives Redis's clock. */
  clockOffset = performance.timeOrigin;

  readonly #firstMarker = new Deferred<void>();
  #subscriber: Redis | undefined;
  #position: Position | undefined;
  #unanswered = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly drop: (invalidation: Invalidation) => void,
  ) {}

  /** The clock that all replicas share, so that they agree on expiry however their own clocks differ. */
  readonly now = (): number => Math.floor(performance.now() + this.clockOffset);

  async start(): Promise<void> {
    this.#timer = setInterval(() => this.#tick(), READ_LEASE_MS / RENEWALS_PER_LEASE).unref();
    this.#tick();
    if (this.#subscriber)
      await Promise.race([this.#firstMarker.promise, sleep(READ_LEASE_MS, 0, { ref: false })]);
  }

  /** Gives the lease back, so that no writer waits for a process that is gone. */
  async stop(): Promise<void> {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.heldUntil = 0;
    await this.bus.returnLease().finally(() => this.#unsubscribe());
  }

  #tick(): void {
    if (++this.#unanswered > RENEWALS_PER_LEASE) this.#unsubscribe();
    if (!this.bus.redis.isUp) return;
    // A failure here shows as a missing marker.
    (this.#subscriber ? this.#renew() : this.#subscribe()).catch(() => {});
  }

  async #subscribe(): Promise<void> {
    const subscriber = (this.#subscriber = this.bus.redis.dedicated(this.bus.key));
    this.#unanswered = 0;
    subscriber.on('smessage', (_channel: string, text: string) => this.#receive(text));
    subscriber.on('end', () => this.#subscriber === subscriber && this.#unsubscribe());
    await subscriber.ssubscribe(...this.bus.channels);
    if (this.#timer) await this.#renew();
  }

  #unsubscribe(): void {
    this.heldUntil = 0;
    this.#position = undefined;
    this.#subscriber?.removeAllListeners('smessage').disconnect();
    this.#subscriber = undefined;
  }

  async #renew(): Promise<void> {
    const askedAt = Math.floor(performance.now());
    const redisNow = await this.bus.renewLease(askedAt);
    // Redis read its clock between the question and the answer: move ours only as far as that demands.
    this.clockOffset = Math.min(
      Math.max(this.clockOffset, redisNow - performance.now()),
      redisNow + 1 - askedAt,
    );
  }

  #receive(text: string): void {
    try {
      this.#handle(JSON.parse(text) as BusMessage);
    } catch {
      this.#unsubscribe(); // What cannot be read may have been an invalidation.
    }
  }

  #handle(message: BusMessage): void {
    if (message.type === 'acknowledgement')
      return this.bus.receiveAcknowledgement(message.id, message.holder);

    const previousSequence = message.type === 'marker' ? message.sequence : message.sequence - 1;
    if (this.#position?.epoch !== message.epoch || this.#position.sequence !== previousSequence) {
      this.drop(EVERYTHING);
    }
    this.#position = message;

    if (message.type === 'marker') {
      if (this.#timer) this.heldUntil = message.askedAt + READ_LEASE_MS - MARGIN_MS;
      this.#unanswered = 0;
      return this.#firstMarker.resolve();
    }
    const notice = JSON.parse(message.notice) as Notice;
    if (notice.sender === this.bus.processId) return;
    this.drop(notice.invalidation);
    this.bus.acknowledge(notice);
  }
}
