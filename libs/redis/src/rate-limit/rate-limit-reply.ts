import { HttpException, HttpStatus } from '@nestjs/common';
import type { ServerResponse } from 'node:http';
import type { Charge } from './limit.js';
import type { RouteRule } from './route-rules.js';
import { overall, type Verdict } from './verdict.js';

/** Express's response, or Fastify's reply with the response in `raw`. */
export interface Reply {
  header(name: string, value: string): unknown;
  getHeader(name: string): unknown;
  raw?: ServerResponse;
}

const seconds = (ms: number): number => Math.ceil(ms / 1000);

/** The headers of the IETF's RateLimit draft 10, with an item per rule. */
export function describeLimits(
  reply: Reply,
  rules: RouteRule[],
  charges: Charge[],
  { results }: Verdict,
): void {
  // The stage before may have written its own.
  let policies = rules[0]!.isAfterAuth ? reply.getHeader('ratelimit-policy') : undefined;
  let states = rules[0]!.isAfterAuth ? reply.getHeader('ratelimit') : undefined;
  rules.forEach(({ name }, index) => {
    const { limit, windowMs } = charges[index]!.limit;
    policies = append(policies, `"${name}";q=${limit};w=${seconds(windowMs)}`);
    const result = results[index];
    if (result)
      states = append(
        states,
        `"${name}";r=${result.remaining};t=${seconds(result.retryAfterMs || result.resetMs)}`,
      );
  });
  reply.header('ratelimit-policy', policies as string);
  reply.header('ratelimit', states as string);
}

function append(list: unknown, item: string): string {
  return typeof list === 'string' ? `${list}, ${item}` : item;
}

export function tooManyRequests(reply: Reply, charges: Charge[], verdict: Verdict): HttpException {
  const wait = seconds(overall(verdict).retryAfterMs);
  const tooLarge = charges.find(({ limit }) => limit.cost > limit.capacity)?.limit;
  const message = tooLarge
    ? `This request costs ${tooLarge.cost}, and the limit allows ${tooLarge.capacity} at most.`
    : `Too many requests. Try again in ${wait} s.`;
  return refusal(reply, HttpStatus.TOO_MANY_REQUESTS, 'rate_limited', message, wait);
}

export function limiterUnavailable(reply: Reply): HttpException {
  const message = 'The rate limit cannot be checked just now. Try again shortly.';
  return refusal(reply, HttpStatus.SERVICE_UNAVAILABLE, 'rate_limit_unavailable', message, 1);
}

function refusal(
  reply: Reply,
  status: number,
  errorCode: string,
  message: string,
  waitSeconds: number,
): HttpException {
  reply.header('retry-after', String(waitSeconds));
  return new HttpException(message, status, { errorCode });
}

/** A request whose connection closes first never succeeds. */
export function onSuccess(reply: Reply, listener: () => void): void {
  const response = reply.raw ?? (reply as unknown as ServerResponse);
  response.once('finish', () => response.statusCode < 400 && listener());
}
