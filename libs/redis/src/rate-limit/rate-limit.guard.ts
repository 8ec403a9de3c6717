import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { GUARDS_METADATA } from '@nestjs/common/constants.js';
import { HotshelfError, isRedisUnavailable } from '../core/errors.js';
import { refuseLateUser } from './early-user.js';
import type { Limiter } from './limiter.js';
import {
  describeLimits,
  limiterUnavailable,
  onSuccess,
  tooManyRequests,
  type Reply,
} from './rate-limit-reply.js';
import type { LimitedRequest, RateLimitRequest } from './rate-limit.types.js';
import { termsFor } from './request-terms.js';
import type { RouteRule } from './route-rules.js';
import { isAllowed } from './verdict.js';

export interface Stages {
  beforeAuth: RouteRule[];
  afterAuth: RouteRule[];
}

/** By controller first, since controllers may inherit one handler. A handler is there under its name too. */
export type LimitedRoutes = Map<object, Map<object | string, Stages>>;

const secondStages = new WeakMap<object, () => Promise<boolean>>();

/** A route's last guard. Its class is shared by every application in the process, so it holds nothing of one. */
export const afterAuthGuard: CanActivate = {
  canActivate(context): boolean | Promise<boolean> {
    const request = context.getArgByIndex<LimitedRequest>(0);
    refuseLateUser(request);
    const secondStage = secondStages.get(request);
    if (!secondStage) return true;
    // A handler may pass the request on to another route.
    secondStages.delete(request);
    return secondStage();
  },
};

/** The application's first guard. */
export class RateLimitGuard implements CanActivate {
  constructor(
    private readonly limiter: Limiter,
    private readonly routes: LimitedRoutes,
  ) {}

  canActivate(context: ExecutionContext): boolean | Promise<boolean> {
    const byHandler = this.routes.get(context.getClass());
    if (!byHandler?.size) return true;
    const handler = context.getHandler();
    const stages = byHandler.get(handler) ?? stagesOfReplaced(handler, byHandler);
    if (!stages || context.getType() !== 'http') return true;
    const { beforeAuth, afterAuth } = stages;
    const [request, reply] = context.getArgs<[LimitedRequest, Reply]>();
    if (afterAuth.length > 0) secondStages.set(request, () => this.#enforce(afterAuth, request, reply));
    return beforeAuth.length === 0 || this.#enforce(beforeAuth, request, reply);
  }

  async #enforce(rules: RouteRule[], request: LimitedRequest, reply: Reply): Promise<boolean> {
    const terms: RateLimitRequest[] = [];
    for (const rule of rules) {
      const asked = termsFor(rule, request);
      terms.push(asked instanceof Promise ? await asked : asked);
    }
    // A rule that counts failures charges first too, or guesses sent together would all get through.
    const charges = terms.map((asked, index) =>
      this.limiter.charge(asked, rules[index]!.count === 'failures'),
    );
    try {
      return await this.limiter.decide(charges, true, (verdict) => {
        describeLimits(reply, rules, charges, verdict);
        if (!isAllowed(verdict)) throw tooManyRequests(reply, charges, verdict);
        if (verdict.refund) onSuccess(reply, verdict.refund);
        return true;
      });
    } catch (error) {
      throw isRedisUnavailable(error) ? limiterUnavailable(reply) : error;
    }
  }
}

/** For a method that was bound or wrapped after the rules were worked out, which must not lose its limits. */
function stagesOfReplaced(handler: { name: string }, byName: Map<unknown, Stages>): Stages | undefined {
  const name = handler.name.replace(/^bound /, '');
  const stages = byName.get(name);
  if (!stages?.afterAuth.length) return stages;
  const guards = Reflect.getMetadata(GUARDS_METADATA, handler) as unknown[] | undefined;
  if (guards?.includes(afterAuthGuard)) return stages;
  throw new HotshelfError(
    'INVALID_OPTION',
    `The handler ${name} was replaced by a function without its guards, so its after-auth rate limit cannot run. Do not bind it.`,
  );
}
