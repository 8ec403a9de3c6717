import { Logger } from '@nestjs/common';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../core/backoff.js';
import type { RedisConnection } from '../core/connection.js';
import { Doorbell } from '../core/doorbell.js';
import { failureReason } from '../core/failure-reason.js';
import { OutageLog } from '../core/outage-log.js';
import { fromEntry } from './entry.js';
import { exchange } from './list-queue.lua.js';
import type { JobHandler, ListQueue } from './list-queue.types.js';

const MAX_BEAT_MS = 1000;

export type QueueKeys = Record<'waiting' | 'suspects' | 'dead' | 'workers', string>;

/** One consumer of one queue. It exchanges with Redis whenever a job ends or arrives, and at least once a beat. */
export class ListWorker<Payload> {
  /** The entries that were started and that Redis has not yet confirmed as reported. */
  readonly #held = new Set<string>();
  readonly #done: string[] = [];
  readonly #failed: { entry: string; error: string }[] = [];
  readonly #logger: Logger;
  readonly #doorbell: Doorbell;
  readonly #beatMs: number;
  #isAbandoned = false;

  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: QueueKeys & { hand: string },
    private readonly queue: ListQueue<Payload>,
    private readonly concurrency: number,
    private readonly handler: JobHandler<Payload>,
  ) {
    this.#logger = new Logger(`ListQueue:${queue.name}`);
    this.#doorbell = new Doorbell(redis, keys.waiting);
    this.#beatMs = Math.min(MAX_BEAT_MS, Math.ceil(queue.deadAfterMs / 5));
  }

  async run(stopping: AbortSignal): Promise<void> {
    const outage = new OutageLog(`ListQueue:${this.queue.name}`);
    stopping.addEventListener('abort', this.#doorbell.ring);
    while (!this.#isAbandoned && (!stopping.aborted || this.#held.size > 0)) {
      await this.#exchange(stopping).then(
        () => outage.worked(),
        (error: unknown) => outage.failed(error),
      );
      if (stopping.aborted && this.#held.size === 0) break;
      await this.#doorbell.wait(this.#beatMs);
      // The jobs that end in this turn are reported together.
      await nextTurn();
    }
    this.#doorbell.close();
  }

  /** Stops beating, which leaves any unfinished job to the other workers. */
  abandon(): void {
    this.#isAbandoned = true;
    this.#doorbell.ring();
  }

  async #exchange(stopping: AbortSignal): Promise<void> {
    const done = [...this.#done];
    const failed = this.#failed.map(({ entry }) => entry);
    const [entries, isDrained] = await this.redis.runNow(exchange, {
      ...this.keys,
      ...this.queue,
      done,
      failed,
      errors: this.#failed.map(({ error }) => error),
      running: this.#held.size - done.length - failed.length,
      capacity: stopping.aborted ? 0 : this.concurrency,
    });
    for (const entry of this.#done.splice(0, done.length)) this.#held.delete(entry);
    for (const { entry } of this.#failed.splice(0, failed.length)) this.#held.delete(entry);
    for (const entry of entries) {
      if (!this.#held.has(entry) && this.#held.size < this.concurrency) void this.#handle(entry, stopping);
    }
    if (isDrained) this.#watch();
  }

  async #handle(entry: string, stopping: AbortSignal): Promise<void> {
    this.#held.add(entry);
    const { id, attempt, payload } = fromEntry<Payload>(entry);
    const { maxAttempts } = this.queue;
    try {
      await this.handler(payload, { id, attempt });
      this.#done.push(entry);
    } catch (thrown) {
      const error = failureReason(thrown);
      this.#logger.warn(`Job ${id} failed attempt ${attempt} of ${maxAttempts}: ${JSON.stringify(error)}`);
      if (attempt < maxAttempts) {
        await sleep(backoffMs(this.queue.backoffMs, attempt), null, { signal: stopping }).catch(() => {});
      }
      this.#failed.push({ entry, error });
    }
    this.#doorbell.ring();
  }

  /**
   * Blocks until a job is waiting, and leaves it where it is. Were it moved to this worker's hand, it could land
   * there after the worker was reaped, where nobody would look again.
   */
  #watch(): void {
    const { waiting } = this.keys;
    this.#doorbell.watch((client, blockMs) =>
      client.blmove(waiting, waiting, 'RIGHT', 'RIGHT', blockMs / 1000),
    );
  }
}
