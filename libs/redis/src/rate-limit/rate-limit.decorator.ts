import type { LimitedRequest, RateLimitRule } from './rate-limit.types.js';

const RULES = Symbol('RateLimit');
const SKIPPED = Symbol('SkipRateLimit');

/** Limits a route, or each route of a controller. Name the request's type to read more of it. */
export function RateLimit<Request = LimitedRequest>(
  rule: RateLimitRule<Request>,
): ClassDecorator & MethodDecorator {
  return append(RULES, rule);
}

/** Lifts the named rules, or all of them, that a route or a controller gets from outside. */
export function SkipRateLimit(...names: string[]): ClassDecorator & MethodDecorator {
  return append(SKIPPED, names);
}

function append(key: symbol, item: unknown): ClassDecorator & MethodDecorator {
  return (target: object, _property?: string | symbol, descriptor?: PropertyDescriptor): void => {
    const holder = (descriptor?.value as object | undefined) ?? target;
    Reflect.defineMetadata(key, [...listOn(holder, key), item], holder);
  };
}

function listOn<T>(holder: object, key: symbol): T[] {
  return (Reflect.getOwnMetadata(key, holder) as T[] | undefined) ?? [];
}

/** What was written on one controller class or one handler. */
export function declarationsOn(holder: object): { rules: RateLimitRule[]; skips: string[][] } {
  return { rules: listOn<RateLimitRule>(holder, RULES).toReversed(), skips: listOn(holder, SKIPPED) };
}
