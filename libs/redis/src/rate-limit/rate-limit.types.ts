import type { Duration } from '../core/duration.js';

/** What the limiter needs of a request. Fastify's and Express's both fit. */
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

export interface RateLimitRule {
  /** The nearest rule of a name replaces those outside it. Default: `default`. */
  name?: string;
  limit: number | ((request: LimitedRequest) => number);
  window: Duration;
  /** Who is counted. Default, and whenever this gives nothing: the client's address. */
  by?: (request: LimitedRequest) => string | undefined;
  /** Count all routes with this rule together, instead of each route apart. */
  shared?: boolean;
}

export interface RateLimitRequest {
  name: string;
  /** Who is counted. */
  key: string;
  limit: number;
  window: Duration;
}

export interface RateLimitResult {
  allowed: boolean;
  remaining: number;
  /** How long until a refused request could pass. 0 when allowed. */
  retryAfterMs: number;
  /** How long until the whole limit is available again. */
  resetMs: number;
}
