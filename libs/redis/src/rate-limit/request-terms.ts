import { HotshelfError } from '../core/errors.js';
import { clientAddress } from './client-address.js';
import type { FromRequest, LimitedRequest, RateLimitRequest } from './rate-limit.types.js';
import type { RouteRule } from './route-rules.js';

/** What a rule asks of the limiter for one request. A promise only if one of the rule's functions is async. */
export function termsFor(
  rule: RouteRule,
  request: LimitedRequest,
): RateLimitRequest | Promise<RateLimitRequest> {
  const { by, limit, cost } = rule;
  const seen = rule.isAfterAuth || request.user !== undefined ? request : withoutUser(request, rule);
  const answers = [
    typeof limit === 'function' ? limit(seen) : limit,
    typeof cost === 'function' ? unlessMissing(cost, seen) : cost,
    typeof by === 'function' ? unlessMissing(by, seen) : by === 'user' ? userId(request) : undefined,
  ];
  if (!answers.some((answer) => answer instanceof Promise)) return toTerms(rule, request, answers);
  return Promise.all(answers).then((settled) => toTerms(rule, request, settled));
}

function toTerms(
  rule: RouteRule,
  request: LimitedRequest,
  [limit, cost, identity]: unknown[],
): RateLimitRequest {
  const { counter, window, algorithm, burst, whenRedisDown } = rule;
  const key = keyOf(identity) ?? clientAddress(request);
  return {
    name: counter,
    key,
    limit: limit as number,
    cost: wholeCost(cost),
    window,
    algorithm,
    burst,
    whenRedisDown,
  };
}

/** Marked, so that no client can use up an address's limit by giving that address as its identity. */
function keyOf(identity: unknown): string | undefined {
  if (Array.isArray(identity)) return keyOf(identity[0]);
  const isGiven =
    (typeof identity === 'string' && identity !== '') ||
    typeof identity === 'bigint' ||
    Number.isFinite(identity);
  return isGiven ? `=${identity as string}` : undefined;
}

/** The body has not been validated yet, so a cost made from it can be anything. */
function wholeCost(cost: unknown): number {
  const amount = typeof cost === 'string' ? Number(cost) : cost;
  return typeof amount === 'number' && amount >= 0 ? Math.min(Math.ceil(amount), Number.MAX_SAFE_INTEGER) : 1;
}

/** `request.body.email` throws when there is no body. That is a missing value, not a server error. */
function unlessMissing(read: FromRequest<unknown>, request: LimitedRequest): unknown {
  try {
    const value = read(request);
    return value instanceof Promise ? value.catch(ignoreTypeError) : value;
  } catch (error) {
    return ignoreTypeError(error);
  }
}

function ignoreTypeError(error: unknown): undefined {
  if (error instanceof TypeError) return undefined;
  throw error;
}

function userId({ user }: LimitedRequest): unknown {
  if (!user) return undefined;
  const id: unknown = typeof user === 'object' ? (user.id ?? user.sub ?? user.userId) : user;
  if (keyOf(id) !== undefined) return id;
  throw new HotshelfError(
    'INVALID_OPTION',
    "by: 'user' needs a string or a number in request.user's id, sub or userId. Otherwise give a function, with stage: 'after-auth'.",
  );
}

/** Otherwise `request.user?.id` would quietly turn a limit per user into one per address. */
function withoutUser(request: LimitedRequest, { counter }: RouteRule): LimitedRequest {
  return new Proxy(request, {
    get(target, property): unknown {
      if (property !== 'user') return target[property as keyof LimitedRequest];
      throw new HotshelfError(
        'INVALID_OPTION',
        `The rate limit "${counter}" reads request.user before any guard has set it. Give it stage: 'after-auth'.`,
      );
    },
  });
}
