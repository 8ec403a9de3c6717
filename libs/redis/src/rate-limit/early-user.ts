import { HotshelfError } from '../core/errors.js';
import type { LimitedRequest } from './rate-limit.types.js';
import type { RouteRule } from './route-rules.js';

// Read before the guards, `request.user?.id` would quietly turn a limit per user into one per address. Yet where
// middleware signs users in, a missing user is only a visitor. Which it was shows once the guards have run.

const readers = new WeakMap<object, RouteRule>();
/** These fail at once from then on, so that a 429 for the address cannot hide the mistake. */
const mistaken = new WeakSet<RouteRule>();

/** The request, for a rule that runs before the guards and finds no user. It notes whether the rule looks for one. */
export function watchUser(request: LimitedRequest, rule: RouteRule): LimitedRequest {
  return new Proxy(request, {
    get(target, property): unknown {
      if (property === 'user') {
        if (mistaken.has(rule)) throw readTooEarly(rule);
        readers.set(request, rule);
      }
      return target[property as keyof LimitedRequest];
    },
  });
}

/** For after the guards: fails if they set a user that a rule has already looked for. */
export function refuseLateUser(request: LimitedRequest): void {
  const rule = readers.get(request);
  if (!rule || !request.user) return;
  mistaken.add(rule);
  throw readTooEarly(rule);
}

function readTooEarly({ counter }: RouteRule): HotshelfError {
  return new HotshelfError(
    'INVALID_OPTION',
    `The rate limit "${counter}" reads request.user before a guard has set it. Give it stage: 'after-auth'.`,
  );
}
