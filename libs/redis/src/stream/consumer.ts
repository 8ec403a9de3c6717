import { Logger } from '@nestjs/common';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { backoffMs } from '../core/backoff.js';
import type { RedisConnection } from '../core/connection.js';
import { Doorbell } from '../core/doorbell.js';
import { failureReason } from '../core/failure-reason.js';
import { OutageLog } from '../core/outage-log.js';
import { uniqueToken } from '../core/token.js';
import type { ConsumerSettings } from './consumer-settings.js';
import { exchange, fail, heartbeat, reap, type Taken } from './consumer.lua.js';
import type { GroupInput } from './open-stream.js';
import type { StreamHandler } from './stream.types.js';

const MAX_HEARTBEAT_MS = 1000;
const OUTAGE_POLL_MS = 100;
const FAILURE_LOG_INTERVAL_MS = 10_000;

interface Failure {
  id: string;
  attempt: number;
  delayMs: number;
  reason: string;
}

/**
 * One member of a group. It takes only what it can start at once, so a counted attempt is a real one. Its
 * scripts run one after another, so each heartbeat knows exactly which messages have arrived.
 */
export class Consumer<Payload> {
  readonly #input: GroupInput & { consumer: string; maxAttempts: number };
  readonly #doorbell: Doorbell;
  readonly #logger: Logger;
  readonly #outages: OutageLog;
  readonly #running = new Set<Taken>();
  // Outcomes stay here until Redis has confirmed them.
  readonly #done: string[] = [];
  readonly #redeemed: string[] = [];
  readonly #failures: Failure[] = [];
  #suspectRoom = 1;
  #heartbeatAt = 0;
  #reapFrom = 0;
  #logFailureFrom = 0;
  #isClosed = false;

  constructor(
    private readonly redis: RedisConnection,
    group: GroupInput,
    private readonly settings: ConsumerSettings,
    private readonly handler: StreamHandler<Payload>,
    name: string,
  ) {
    this.#input = { ...group, consumer: uniqueToken(), maxAttempts: settings.maxAttempts };
    this.#doorbell = new Doorbell(redis, group.stream);
    this.#logger = new Logger(name);
    this.#outages = new OutageLog(name);
  }

  async run(stopping: AbortSignal): Promise<void> {
    stopping.addEventListener('abort', this.#doorbell.ring);
    while (!this.#isClosed) {
      const isLast = stopping.aborted && this.#running.size === 0;
      try {
        if (this.#failures.length > 0) await this.#reportFailures();
        if (performance.now() >= this.#heartbeatAt) await this.#recover();
        const idleMs = await this.#exchange(stopping);
        this.#outages.worked();
        if (isLast) await this.redis.runNow(heartbeat, { ...this.#input, held: [], isLeaving: 1 });
        else await this.#rest(idleMs);
      } catch (error) {
        await this.#sitOut(error);
      }
      if (isLast) this.close();
    }
  }

  /** Ends the heartbeat, so that others claim whatever is still running here. */
  close(): void {
    this.#isClosed = true;
    this.#doorbell.close();
  }

  /** Resolves to how long there will be nothing to do, unless the doorbell rings. */
  async #exchange(stopping: AbortSignal): Promise<number> {
    const done = [...this.#done];
    const redeemed = [...this.#redeemed];
    const room = stopping.aborted ? 0 : this.settings.concurrency - this.#running.size;
    const input = { ...this.#input, done, redeemed, room, suspectRoom: this.#suspectRoom };
    const [taken, endId, retryInMs] = await this.redis.runNow(exchange, input);
    this.#done.splice(0, done.length);
    this.#redeemed.splice(0, redeemed.length);
    if (this.#isClosed) return 0;
    for (const message of taken) void this.#handle(message);
    if (taken.length === room) return Infinity;
    if (endId === '') return 0;
    this.#doorbell.watch((client, blockMs) =>
      client.xread('COUNT', 1, 'BLOCK', blockMs, 'STREAMS', this.#input.stream, endId),
    );
    return retryInMs < 0 ? Infinity : retryInMs;
  }

  async #handle(message: Taken): Promise<void> {
    const [id, json, attempt = 1, messageId = id, isSuspect] = message;
    this.#running.add(message);
    if (isSuspect) this.#suspectRoom--;
    try {
      await this.handler(JSON.parse(json) as Payload, { id: messageId, attempt });
      this.#done.push(id);
      if (messageId !== id) this.#redeemed.push(messageId);
    } catch (error) {
      this.#noteFailure(id, attempt, error);
    }
    if (isSuspect) this.#suspectRoom++;
    this.#running.delete(message);
    this.#doorbell.ring();
  }

  async #rest(idleMs: number): Promise<void> {
    await this.#doorbell.wait(Math.min(idleMs, this.#heartbeatAt - performance.now()));
    // Handlers that end in the same turn share one round trip.
    if (this.#running.size > 0) await nextTurn();
  }

  #noteFailure(id: string, attempt: number, error: unknown): void {
    const reason = failureReason(error);
    this.#failures.push({ id, attempt, reason, delayMs: backoffMs(this.settings.firstBackoffMs, attempt) });
    if (performance.now() < this.#logFailureFrom) return;
    this.#logFailureFrom = performance.now() + FAILURE_LOG_INTERVAL_MS;
    this.#logger.warn(`Attempt ${attempt} at message ${id} failed: ${inspect(error)}`);
  }

  async #reportFailures(): Promise<void> {
    const buried = await Promise.all(
      this.#failures.map((failure) => this.redis.run(fail, { ...this.#input, ...failure })),
    );
    this.#failures.splice(0, buried.length);
    this.#logDeadLetters(buried.filter(Boolean).length);
  }

  async #recover(): Promise<void> {
    const { claimAfterMs } = this.settings;
    const running = [...this.#running].map(([id]) => id);
    const held = [...running, ...this.#done, ...this.#failures.map(({ id }) => id)];
    await this.redis.runNow(heartbeat, { ...this.#input, held, isLeaving: 0 });
    this.#heartbeatAt = performance.now() + Math.min(claimAfterMs / 4, MAX_HEARTBEAT_MS);
    if (performance.now() < this.#reapFrom) return;
    this.#logDeadLetters(await this.redis.runNow(reap, { ...this.#input, claimAfterMs }));
  }

  /** An outage silences the living too, so they get time to speak before anything is claimed. */
  async #sitOut(error: unknown): Promise<void> {
    if (this.#isClosed) return;
    this.#outages.failed(error);
    await sleep(OUTAGE_POLL_MS);
    this.#heartbeatAt = 0;
    this.#reapFrom = performance.now() + this.settings.claimAfterMs;
  }

  #logDeadLetters(count: number): void {
    if (count > 0) this.#logger.error(`New dead letters: ${count}. StreamService.deadLetters lists them.`);
  }
}
