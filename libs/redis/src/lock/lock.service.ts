import { Injectable } from '@nestjs/common';
import { setTimeout as sleep } from 'node:timers/promises';
import { requireDuration, toMs } from '../core/duration.js';
import { HotshelfError } from '../core/errors.js';
import type { Keyspace } from '../core/keys.js';
import { RedisService } from '../core/redis.service.js';
import { Claim } from './claim.js';
import type { HeldLock, Lock, LockOptions, WithLockOptions } from './lock.types.js';
import { RenewingLock } from './renewing-lock.js';

const MAX_POLL_MS = 100;
/** How long work may take to stop at shutdown before its lock is given away. */
const SHUTDOWN_GRACE_MS = 1000;

/** Locks across replicas, with automatic renewal and fencing tokens. They are neither fair nor reentrant. */
@Injectable()
export class LockService {
  readonly #keyspace: Keyspace;
  readonly #held = new Set<RenewingLock>();
  /** The requests for a lock and the work that a shutdown waits for. */
  readonly #running = new Set<Promise<unknown>>();
  #isClosing = false;

  constructor(private readonly redis: RedisService) {
    this.#keyspace = redis.keyspace('lock');
    redis.beforeClose(() => this.#close());
  }

  /**
   * Waits for the lock, runs `work` and releases it. Rejects with `LOCK_BUSY` when the wait runs out,
   * `REDIS_UNAVAILABLE` when Redis cannot grant it, and `LOCK_LOST` if it was lost during the work.
   */
  async withLock<T>(
    name: string,
    options: WithLockOptions,
    work: (lock: HeldLock) => T | PromiseLike<T>,
  ): Promise<T> {
    const lock = await this.#waitFor(name, options);
    return this.#track(runAndRelease(lock, options.signal, work));
  }

  /** Takes the lock if it is free, without waiting. Rejects while Redis is down. */
  async tryAcquire(name: string, { ttl = '10s' }: LockOptions = {}): Promise<Lock | undefined> {
    if (typeof name !== 'string') {
      throw new HotshelfError('INVALID_OPTION', `A lock's name must be a string, not ${typeof name}.`);
    }
    const ttlMs = requireDuration("A lock's ttl", ttl, '100ms', '1d');
    return this.#track(this.#take(new Claim(this.redis.state, this.#keyspace, name, ttlMs)));
  }

  async #take(claim: Claim): Promise<Lock | undefined> {
    if (this.#isClosing) {
      throw new HotshelfError('REDIS_UNAVAILABLE', 'No lock can be taken: the application is shutting down.');
    }
    const fencingToken = await claim.acquire();
    if (fencingToken === 0) return undefined;
    // A grant that took longer than the ttl to arrive may be another owner's by now.
    if (this.#isClosing || claim.remainingMs <= 0) {
      await claim.release();
      return undefined;
    }
    const lock: RenewingLock = new RenewingLock(claim, fencingToken, () => this.#held.delete(lock));
    this.#held.add(lock);
    return lock;
  }

  async #waitFor(name: string, { ttl, wait = '15s', signal }: WithLockOptions): Promise<Lock> {
    const deadline = performance.now() + toMs(wait);
    for (let pollMs = 4; ; pollMs = Math.min(pollMs * 2, MAX_POLL_MS)) {
      signal?.throwIfAborted();
      const lock = await this.tryAcquire(name, { ttl });
      if (lock) return lock;
      const leftMs = deadline - performance.now();
      if (leftMs <= 0) {
        throw new HotshelfError(
          'LOCK_BUSY',
          `The lock ${JSON.stringify(name)} was still taken after ${wait}. Try again later, or raise wait.`,
        );
      }
      await sleep(Math.min(leftMs, (pollMs * (1 + Math.random())) / 2));
    }
  }

  #track<T>(step: Promise<T>): Promise<T> {
    this.#running.add(step);
    return step.finally(() => this.#running.delete(step));
  }

  async #close(): Promise<void> {
    this.#isClosing = true;
    const locks = [...this.#held];
    for (const lock of locks) lock.lose('the application is shutting down');
    await Promise.race([Promise.allSettled(this.#running), sleep(SHUTDOWN_GRACE_MS, null, { ref: false })]);
    await Promise.all(locks.map((lock) => lock.release()));
  }
}

async function runAndRelease<T>(
  lock: Lock,
  cancel: AbortSignal | undefined,
  work: (lock: HeldLock) => T | PromiseLike<T>,
): Promise<T> {
  const run = async (): Promise<T> => {
    const signal = cancel ? AbortSignal.any([lock.signal, cancel]) : lock.signal;
    signal.throwIfAborted();
    return work({ signal, fencingToken: lock.fencingToken, key: lock.key });
  };
  const result = run();
  const [outcome] = await Promise.allSettled([result]);
  if (await lock.release()) return result;
  const { message } = lock.signal.reason as HotshelfError;
  throw new HotshelfError('LOCK_LOST', message, 'reason' in outcome ? { cause: outcome.reason } : {});
}
