import { Injectable } from '@nestjs/common';
import { toMs } from '../core/duration.js';
import { isRedisUnavailable, requireInteger } from '../core/errors.js';
import type { Keyspace } from '../core/keys.js';
import { RedisService } from '../core/redis.service.js';
import { LocalLimiter } from './local-limiter.js';
import { slidingLog } from './rate-limit.lua.js';
import type { RateLimitRequest, RateLimitResult } from './rate-limit.types.js';

/** The limiter behind `@RateLimit`. While Redis is down, it limits within this process. */
@Injectable()
export class RateLimitService {
  readonly #keys: Keyspace;
  readonly #local = new LocalLimiter();

  constructor(private readonly redis: RedisService) {
    this.#keys = redis.keyspace('limit');
  }

  /** Counts one request if the limit allows it. A refusal costs nothing. */
  consume(request: RateLimitRequest): Promise<RateLimitResult> {
    return this.#take(request, 1);
  }

  /** Whether `consume` would allow a request, without counting one. */
  peek(request: RateLimitRequest): Promise<RateLimitResult> {
    return this.#take(request, 0);
  }

  async reset(request: RateLimitRequest): Promise<void> {
    const key = this.#keyOf(request);
    this.#local.reset(key);
    await this.redis.state.unlink([key]);
  }

  async #take(request: RateLimitRequest, charge: number): Promise<RateLimitResult> {
    const log = this.#keyOf(request);
    const limit = requireInteger('limit', request.limit, 1);
    const windowMs = toMs(request.window);
    try {
      const [allowed, remaining, retryAfterMs, resetMs] = await this.redis.state.run(slidingLog, {
        log,
        limit,
        windowMs,
        charge,
      });
      return { allowed: allowed === 1, remaining, retryAfterMs, resetMs };
    } catch (error) {
      if (isRedisUnavailable(error)) return this.#local.take(log, limit, windowMs, charge);
      throw error;
    }
  }

  #keyOf({ key, name, window }: RateLimitRequest): string {
    return this.#keys.grouped(key, name, window);
  }
}
