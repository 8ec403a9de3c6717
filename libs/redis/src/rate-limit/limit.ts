import { toMs } from '../core/duration.js';
import { HotshelfError, requireInteger } from '../core/errors.js';
import { keyPart } from '../core/keys.js';
import type { Algorithm, RateLimitRequest } from './rate-limit.types.js';

/** A sliding log stores every admitted request. */
const MAX_LOG_LIMIT = 10_000;
const KEY_LETTER: Record<Algorithm, string> = {
  'sliding-log': 'l',
  'fixed-window': 'w',
  'token-bucket': 'b',
};

type Terms = Omit<RateLimitRequest, 'key'>;

/** The terms of a limit, checked and prepared once for all the clients that it counts. */
export class Limit {
  readonly terms: Terms;
  readonly limit: number;
  readonly windowMs: number;
  /** The most that a client can spend at once. */
  readonly capacity: number;
  readonly cost: number;
  /** Follows the client's part of a key. It leaves the limit out, so that a change of plan keeps the count. */
  readonly keySuffix: string;
  /** What the script needs to know, as items of a JSON list. Equal text means an equal answer. */
  readonly json: string;

  constructor({ name, limit, window, algorithm, burst, cost, whenRedisDown }: Terms) {
    this.terms = { name, limit, window, algorithm, burst, cost, whenRedisDown };
    this.limit = requireInteger('limit', limit, 0);
    this.windowMs = toMs(window);
    this.capacity = burst === undefined || limit === 0 ? limit : requireInteger('burst', burst, 1);
    this.cost = requireInteger('cost', cost ?? 1, 0);
    algorithm ??= 'sliding-log';

    const problem = this.#problemWith(algorithm);
    if (problem)
      throw new HotshelfError('INVALID_OPTION', `The rate limit ${JSON.stringify(name)} ${problem}.`);
    const { windowMs, capacity } = this;
    this.keySuffix = `|${keyPart(name)}|${KEY_LETTER[algorithm]}${windowMs}`;
    this.json = `"${algorithm}",${limit},${windowMs},${capacity},${this.cost}`;
  }

  isFor(other: Terms): boolean {
    const { limit, window, algorithm, burst, cost, whenRedisDown } = this.terms;
    return (
      limit === other.limit &&
      window === other.window &&
      algorithm === other.algorithm &&
      burst === other.burst &&
      cost === other.cost &&
      whenRedisDown === other.whenRedisDown
    );
  }

  #problemWith(algorithm: Algorithm): string | undefined {
    if (typeof this.terms.name !== 'string') return 'needs a name';
    if (!Object.hasOwn(KEY_LETTER, algorithm)) {
      return `names an unknown algorithm. Choose from ${Object.keys(KEY_LETTER).join(', ')}`;
    }
    if (algorithm === 'token-bucket') {
      const isExact = Number.isSafeInteger(this.capacity * this.windowMs);
      return isExact
        ? undefined
        : 'is too large to count exactly. Give it a smaller burst or a shorter window';
    }
    if (this.terms.burst !== undefined) return "has a burst, which needs algorithm: 'token-bucket'";
    if (algorithm === 'sliding-log' && this.limit > MAX_LOG_LIMIT) {
      return `would store up to ${this.limit} requests per client. Above ${MAX_LOG_LIMIT}, use algorithm: 'token-bucket'`;
    }
    return undefined;
  }
}

/** One client's use of one limit. */
export interface Charge {
  key: string;
  limit: Limit;
  /** A charge that may be given back can turn a refusal into a pass at any moment. */
  isRefundable?: boolean;
}
