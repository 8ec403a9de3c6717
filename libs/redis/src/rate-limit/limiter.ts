import { Injectable } from '@nestjs/common';
import { HotshelfError, isRedisUnavailable } from '../core/errors.js';
import type { Keyspace } from '../core/keys.js';
import { RedisService } from '../core/redis.service.js';
import { Limit, type Charge } from './limit.js';
import { LocalLimiter } from './local-limiter.js';
import { publishDecision } from './rate-limit-events.js';
import type { RateLimitRequest } from './rate-limit.types.js';
import { RecentRefusals } from './recent-refusals.js';
import { RedisLimiter } from './redis-limiter.js';
import type { Verdict } from './verdict.js';

const MAX_PREPARED_LIMITS = 10_000;
const MAX_CHARGES = 100;

/** Decides from recent refusals, else from Redis, else as each limit asks for while Redis is down. */
@Injectable()
export class Limiter {
  readonly #keys: Keyspace;
  readonly #shared: RedisLimiter;
  readonly #local = new LocalLimiter();
  readonly #refusals = new RecentRefusals();
  /** The latest terms under each name. */
  readonly #prepared = new Map<string, Limit>();

  constructor(private readonly redis: RedisService) {
    this.#keys = redis.keyspace('limit');
    this.#shared = new RedisLimiter(redis);
  }

  /** One client's limits share a Cluster slot. */
  charge(request: RateLimitRequest, isRefundable = false): Charge {
    if (typeof request.key !== 'string') {
      throw new HotshelfError(
        'INVALID_OPTION',
        `The key of a rate limit must be a string, not ${typeof request.key}.`,
      );
    }
    let limit = this.#prepared.get(request.name);
    if (!limit?.isFor(request)) {
      if (this.#prepared.size >= MAX_PREPARED_LIMITS) this.#prepared.clear();
      this.#prepared.set(request.name, (limit = new Limit(request)));
    }
    return { key: this.#keys.grouped(request.key) + limit.keySuffix, limit, isRefundable };
  }

  /** Takes all the charges or none, and gives the verdict to `present`. Unless `isReal`, it only looks. */
  decide<T>(charges: readonly Charge[], isReal: boolean, present: (verdict: Verdict) => T): Promise<T> {
    if (charges.length === 0 || charges.length > MAX_CHARGES) {
      throw new HotshelfError(
        'INVALID_OPTION',
        `A request needs from 1 to ${MAX_CHARGES} limits, not ${charges.length}.`,
      );
    }
    const refusal = this.#refusals.recall(charges);
    if (refusal) {
      if (isReal) publishDecision(refusal, 'memory');
      return Promise.resolve(refusal).then(present);
    }
    return this.#shared.decide(charges, isReal).then(
      (verdict) => {
        this.#refusals.remember(charges, verdict);
        if (isReal) publishDecision(verdict, 'redis');
        return present(verdict);
      },
      (error: unknown) => {
        const mustFail = charges.some(
          ({ limit }) => limit.terms.whenRedisDown === 'refuse' && limit.cost > 0,
        );
        if (mustFail || !isRedisUnavailable(error)) throw error;
        const verdict = this.#local.decide(charges, isReal);
        if (isReal) publishDecision(verdict, 'fallback');
        return present(verdict);
      },
    );
  }

  async reset(charges: readonly Charge[]): Promise<void> {
    const keys = charges.map(({ key }) => key);
    for (const key of keys) this.#local.reset(key);
    await this.redis.state.unlink(keys);
    for (const key of keys) this.#refusals.forget(key);
  }
}
