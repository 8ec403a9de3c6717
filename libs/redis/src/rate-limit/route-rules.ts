import { HotshelfError } from '../core/errors.js';
import { Limit } from './limit.js';
import { declarationsOn } from './rate-limit.decorator.js';
import type { RateLimitRule } from './rate-limit.types.js';

/** A rule as it applies to one route. */
export interface RouteRule extends RateLimitRule {
  name: string;
  /** The name of its counters. */
  counter: string;
  isAfterAuth: boolean;
  /** It has a function of the request, and runs before the guards. */
  mayReadUserEarly: boolean;
}

/** A name is sent in headers as a quoted string, and `@` sets it apart from the route in a counter's name. */
const VALID_NAME = /^[\w .:/-]{1,100}$/;

/** The application's rules, then the controller's (its base classes' first), then the handler's. Nearer ones win. */
export function rulesOfRoute(
  route: string,
  applicationRules: readonly RateLimitRule[],
  controller: object,
  handler: object,
): RouteRule[] {
  const holders = [handler];
  for (let link = controller; link !== Function.prototype; link = Object.getPrototypeOf(link) as object) {
    holders.unshift(link);
  }

  const byName = new Map<string, RateLimitRule[]>();
  for (const { rules, skips } of [{ rules: applicationRules, skips: [] }, ...holders.map(declarationsOn)]) {
    for (const names of skips)
      for (const name of names.length > 0 ? names : byName.keys()) byName.delete(name);
    for (const rule of rules)
      byName.set(
        nameOf(rule),
        rules.filter((other) => nameOf(other) === nameOf(rule)),
      );
  }
  // Rules of one name in one place all apply, each with a counter of its own.
  return [...byName].flatMap(([name, rules]) =>
    rules.map((rule, index) => applyTo(route, index === 0 ? name : `${name}-${index + 1}`, rule)),
  );
}

function nameOf({ name = 'default' }: RateLimitRule): string {
  return name;
}

/** Checks all that can be known of a rule before a request arrives. */
function applyTo(route: string, name: string, rule: RateLimitRule): RouteRule {
  const { limit, cost, by, stage } = rule;
  if (!VALID_NAME.test(name)) {
    throw invalid(
      route,
      `has a rule named ${JSON.stringify(name)}. Use letters, digits, spaces and . : / _ -`,
    );
  }
  if (by === 'user' && stage === 'before-auth')
    throw invalid(route, "cannot count by 'user' before auth. Leave the stage out");
  if (typeof by === 'string' && by !== 'user' && by !== 'address') {
    throw invalid(
      route,
      `counts by ${JSON.stringify(by)}. Use 'address', 'user' or a function of the request`,
    );
  }
  const counter = rule.shared ? name : `${name}@${route}`;
  new Limit({
    ...rule,
    name: counter,
    limit: typeof limit === 'function' ? 1 : limit,
    cost: typeof cost === 'function' ? 1 : cost,
  });
  const isAfterAuth = by === 'user' || stage === 'after-auth';
  const mayReadUserEarly = !isAfterAuth && [limit, cost, by].some((term) => typeof term === 'function');
  return { ...rule, name, counter, isAfterAuth, mayReadUserEarly };
}

function invalid(route: string, problem: string): HotshelfError {
  return new HotshelfError('INVALID_OPTION', `${route} ${problem}.`);
}
