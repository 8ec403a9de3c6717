import { Injectable } from '@nestjs/common';
import type { Charge } from './limit.js';
import { Limiter } from './limiter.js';
import type { RateLimitRequest, RateLimitResult } from './rate-limit.types.js';
import { overall } from './verdict.js';

type Requests = RateLimitRequest | RateLimitRequest[];

/** The limiter behind `@RateLimit`, for anything else that needs a limit: jobs, messages, outgoing calls. */
@Injectable()
export class RateLimitService {
  constructor(private readonly limiter: Limiter) {}

  /** Charges the cost if the limit allows it. Several limits are all or nothing, and give their tightest figures. */
  consume(requests: Requests): Promise<RateLimitResult> {
    return this.#decide(requests, true);
  }

  /** Whether `consume` would be allowed, and what remains, without charging anything. */
  peek(requests: Requests): Promise<RateLimitResult> {
    return this.#decide(requests, false);
  }

  /** Forgets what a client has used. Other replicas may go on refusing it for up to a second. */
  async reset(requests: Requests): Promise<void> {
    await this.limiter.reset(this.#charges(requests));
  }

  #decide(requests: Requests, isReal: boolean): Promise<RateLimitResult> {
    try {
      return this.limiter.decide(this.#charges(requests), isReal, overall);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  #charges(requests: Requests): Charge[] {
    return Array.isArray(requests)
      ? requests.map((request) => this.limiter.charge(request))
      : [this.limiter.charge(requests)];
  }
}
