import type { Duration } from '../core/duration.js';

export type Algorithm = 'sliding-log' | 'fixed-window' | 'token-bucket';

/** What a rule's functions can read of a request. Fastify's and Express's both fit. */
export interface LimitedRequest {
  ip?: string | undefined;
  headers: Record<string, string | string[] | undefined>;
  /* oxlint-disable typescript/no-explicit-any -- as on Express's request, so that `request.body.email` compiles */
  body?: any;
  params?: any;
  query?: any;
  user?: any;
  /* oxlint-enable typescript/no-explicit-any */
}

/** A value that depends on the request. */
export type FromRequest<T, Request = LimitedRequest> = (request: Request) => T | Promise<T>;

interface Policy {
  window: Duration;
  /** Default: `sliding-log`, which is exact over any stretch of one window. */
  algorithm?: Algorithm;
  /** The size of a token bucket. Default: `limit`. */
  burst?: number;
  /** While Redis is down: limit within each process (the default), allow everything, or refuse with 503. */
  whenRedisDown?: 'local' | 'allow' | 'refuse';
}

/** One charge against one limit, for `RateLimitService`. */
export interface RateLimitRequest extends Policy {
  name: string;
  /** Who is counted: any text. */
  key: string;
  limit: number;
  /** Default: 1. */
  cost?: number;
}

/** A limit on routes, for `@RateLimit` or the module's `rateLimit.rules`. */
export interface RateLimitRule<Request = LimitedRequest> extends Policy {
  /** The nearest rule of a name replaces those outside it. Default: `default`. */
  name?: string;
  limit: number | FromRequest<number, Request>;
  /** Default: 1. A cost of 0 always passes. */
  cost?: number | FromRequest<number, Request>;
  /** Who is counted. Default, and whenever this gives nothing: the client's address. */
  by?: 'address' | 'user' | FromRequest<string | string[] | number | null | undefined, Request>;
  /** Default: before every other guard, so that failed sign-ins count. `by: 'user'` implies `after-auth`. */
  stage?: 'before-auth' | 'after-auth';
  /** Count all routes with a rule of this name together, instead of each route apart. */
  shared?: boolean;
  /** With `failures`, a request that ends with a status below 400 gets its cost back. */
  count?: 'all' | 'failures';
}

export interface RateLimitModuleOptions {
  /** Rules for every route of the application. */
  rules?: readonly RateLimitRule[];
}

export interface RateLimitResult {
  allowed: boolean;
  remaining: number;
  /** How long until this request could pass. 0 when allowed. */
  retryAfterMs: number;
  /** How long until the whole limit is available again. */
  resetMs: number;
}
