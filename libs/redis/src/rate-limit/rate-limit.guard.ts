import {
  HttpException,
  HttpStatus,
  Injectable,
  type CanActivate,
  type ExecutionContext,
} from '@nestjs/common';
import { ApplicationConfig } from '@nestjs/core';
import { toMs } from '../core/duration.js';
import { clientAddress } from './client-address.js';
import { rulesOf } from './rate-limit.decorator.js';
import { RateLimitService } from './rate-limit.service.js';
import type { LimitedRequest, RateLimitRule } from './rate-limit.types.js';

interface Reply {
  header(name: string, value: string): unknown;
}

/** Applies the rules of `@RateLimit`. It puts itself first, so that requests other guards refuse count too. */
@Injectable()
export class RateLimitGuard implements CanActivate {
  constructor(
    private readonly limiter: RateLimitService,
    config: ApplicationConfig,
  ) {
    config.getGlobalGuards().unshift(this);
  }

  canActivate(context: ExecutionContext): boolean | Promise<boolean> {
    if (context.getType() !== 'http') return true;
    const rules = rulesOf(context.getClass(), context.getHandler());
    return rules.size === 0 || this.#enforce(rules, context);
  }

  async #enforce(rules: Map<string, RateLimitRule>, context: ExecutionContext): Promise<boolean> {
    const [request, reply] = context.getArgs<[LimitedRequest, Reply]>();
    const policies: string[] = [];
    const states: string[] = [];
    for (const [name, rule] of rules) {
      const limit = typeof rule.limit === 'number' ? rule.limit : rule.limit(request);
      const identity = rule.by?.(request);
      const { allowed, remaining, retryAfterMs, resetMs } = await this.limiter.consume({
        name: rule.shared ? name : `${name} ${context.getClass().name}.${context.getHandler().name}`,
        key: identity ? `id:${identity}` : `ip:${clientAddress(request)}`,
        limit,
        window: rule.window,
      });
      policies.push(`"${name}";q=${limit};w=${Math.ceil(toMs(rule.window) / 1000)}`);
      states.push(`"${name}";r=${remaining};t=${Math.ceil((allowed ? resetMs : retryAfterMs) / 1000)}`);
      reply.header('RateLimit-Policy', policies.join(', '));
      reply.header('RateLimit', states.join(', '));
      if (allowed) continue;

      const seconds = Math.ceil(retryAfterMs / 1000);
      reply.header('Retry-After', String(seconds));
      throw new HttpException(`Too many requests. Try again in ${seconds} s.`, HttpStatus.TOO_MANY_REQUESTS, {
        errorCode: 'rate_limited',
      });
    }
    return true;
  }
}
