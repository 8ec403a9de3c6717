import { setTimeout as sleep } from 'node:timers/promises';
import { OutageLog } from '../core/outage-log.js';
import type { RedisService } from '../core/redis.service.js';

/** After an outage, the time that other processes get to reconnect and replay what they owe. */
const GRACE_MS = 1000;

/** Whether the cache may be used at all. It may not from the start of an outage until its debts are paid. */
export class Trust {
  isTrusted = false;

  readonly #log = new OutageLog('Cache bypassed');
  #owesInvalidations = false;
  /** Counts losses, so that a recovery overtaken by a new outage ends without effect. */
  #losses = 0;

  constructor(
    private readonly redis: RedisService,
    private readonly verify: () => Promise<void>,
    private readonly onLoss: () => void,
  ) {
    for (const connection of redis.connections) {
      connection.on('down', () => this.#lose());
      connection.on('up', () => void this.recover(GRACE_MS));
    }
  }

  setOwing(owesInvalidations: boolean): void {
    this.#owesInvalidations = owesInvalidations;
    if (owesInvalidations) this.#lose();
    else void this.recover(GRACE_MS);
  }

  async recover(graceMs: number): Promise<void> {
    const losses = this.#losses;
    if (graceMs > 0) await sleep(graceMs, 0, { ref: false });
    if (losses !== this.#losses || this.#owesInvalidations || !this.redis.isUp) return;
    try {
      await this.verify();
      this.#log.worked();
      if (losses === this.#losses) this.isTrusted = true;
    } catch (error) {
      this.#log.failed(error);
      void this.recover(2 * GRACE_MS);
    }
  }

  #lose(): void {
    this.#losses++;
    this.isTrusted = false;
    this.onLoss();
  }
}
