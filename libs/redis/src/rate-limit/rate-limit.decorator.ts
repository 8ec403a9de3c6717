import { toMs } from '../core/duration.js';
import type { RateLimitRule } from './rate-limit.types.js';

const RULES = Symbol('RateLimit');
const SKIPPED = Symbol('SkipRateLimit');

/** Limits a route, or each route of a controller. It runs before every other guard. */
export function RateLimit(rule: RateLimitRule): ClassDecorator & MethodDecorator {
  toMs(rule.window);
  return append(RULES, rule);
}

/** Lifts the named rules, or all of them, from a route or a controller. */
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
  return (Reflect.getMetadata(key, holder) as T[] | undefined) ?? [];
}

/** The rules of a route by name, with the handler's replacing the controller's. */
export function rulesOf(controller: object, handler: object): Map<string, RateLimitRule> {
  const rules = new Map<string, RateLimitRule>();
  for (const holder of [controller, handler]) {
    for (const names of listOn<string[]>(holder, SKIPPED)) {
      if (names.length === 0) rules.clear();
      for (const name of names) rules.delete(name);
    }
    for (const rule of listOn<RateLimitRule>(holder, RULES)) rules.set(rule.name ?? 'default', rule);
  }
  return rules;
}
