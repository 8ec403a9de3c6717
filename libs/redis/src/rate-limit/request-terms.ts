import { HotshelfError } from '../core/errors.js';
import { clientAddress } from './client-address.js';
import { watchUser } from './early-user.js';
import type { FromRequest, LimitedRequest, RateLimitRequest } from './rate-limit.types.js';
import type { RouteRule } from './route-rules.js';

/** What a rule asks of the limiter for one request. A promise only if one of the rule's functions is async. */
export function termsFor(
  rule: RouteRule,
  request: LimitedRequest,
): RateLimitRequest | Promise<RateLimitRequest> {
  const { by, limit, cost } = rule;
  const seen = rule.mayReadUserEarly && !request.user ? watchUser(request, rule) : request;
  const answers = [
    typeof limit === 'function' ? ask(limit, seen) : limit,
    typeof cost === 'function' ? ask(cost, seen) : cost,
    typeof by === 'function' ? ask(by, seen) : by === 'user' ? ask(userId, request) : undefined,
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
  return {
    name: counter,
    key: keyOf(identity) ?? clientAddress(request),
    limit: Math.floor(amountOf(limit) ?? noLimit(rule)),
    cost: Math.min(Math.ceil(amountOf(cost) ?? 1), Number.MAX_SAFE_INTEGER),
    window,
    algorithm,
    burst,
    whenRedisDown,
  };
}

/**
 * `request.body.email` throws when there is no body. That is a missing value, not a server error. Any other
 * failure becomes a rejection: thrown from here, it would leave an earlier function's rejection unhandled.
 */
function ask(read: FromRequest<unknown>, request: LimitedRequest): unknown {
  try {
    const value = read(request);
    const isPending = typeof (value as Partial<PromiseLike<unknown>> | undefined)?.then === 'function';
    return isPending ? Promise.resolve(value).catch(ignoreTypeError) : value;
  } catch (error) {
    return ignoreTypeError(error);
  }
}

function ignoreTypeError(error: unknown): Promise<never> | undefined {
  return error instanceof TypeError ? undefined : Promise.reject(error);
}

/** Marked, so that no client can use up an address's limit by giving that address as its identity. */
function keyOf(identity: unknown): string | undefined {
  // Nothing says which of several values the handler will use, so a client could put a decoy first.
  const value: unknown = Array.isArray(identity) && identity.length === 1 ? identity[0] : identity;
  const isGiven =
    typeof value === 'object'
      ? isIdObject(value)
      : (typeof value === 'string' && value !== '') || typeof value === 'bigint' || Number.isFinite(value);
  return isGiven ? `=${value as string}` : undefined;
}

/** Such as MongoDB's `ObjectId`. No parsed body or query has a `toString` function of its own. */
function isIdObject(value: object | null): boolean {
  return (
    typeof value?.toString === 'function' &&
    value.toString !== Object.prototype.toString &&
    !Array.isArray(value)
  );
}

/** The request has not been validated yet, so an amount made from it can be anything. `Number('')` is 0. */
function amountOf(value: unknown): number | undefined {
  const amount = typeof value === 'string' && value.trim() !== '' ? Number(value) : value;
  return typeof amount === 'number' && amount >= 0 ? amount : undefined;
}

function noLimit({ counter }: RouteRule): never {
  throw new HotshelfError(
    'INVALID_OPTION',
    `The limit function of "${counter}" gave no number. It must give one for every request, also a visitor's. To read a user that a guard sets, it needs stage: 'after-auth'.`,
  );
}

function userId(request: LimitedRequest & { raw?: Pick<LimitedRequest, 'user'> }): unknown {
  // On Fastify, middleware is handed the raw request.
  const user = request.user ?? request.raw?.user;
  if (!user) return undefined;
  const id: unknown = typeof user === 'object' ? (user.id ?? user.sub ?? user.userId ?? user._id) : user;
  if (keyOf(id) !== undefined) return id;
  throw new HotshelfError(
    'INVALID_OPTION',
    "by: 'user' needs an id, sub, userId or _id in request.user. Otherwise give a function, with stage: 'after-auth'.",
  );
}
