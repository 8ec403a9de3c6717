import { RateLimitService, type Algorithm } from '@hotshelf/redis';
import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { takeRedisClock } from './clock.js';
import { deployment, startReplica } from './support.js';

const WINDOW_MS = 3_600_000;

interface Terms {
  algorithm: Algorithm;
  limit: number;
  burst?: number;
}

/** What a client may spend at `now`, worked out from the whole history of what it was granted. */
function allowance(
  { algorithm, limit, burst = limit }: Terms,
  history: { at: number; cost: number }[],
  now: number,
) {
  const spentSince = (start: number) =>
    history.filter(({ at }) => at >= start).reduce((sum, { cost }) => sum + cost, 0);
  if (algorithm === 'sliding-log') return limit - spentSince(now - WINDOW_MS + 1);
  if (algorithm === 'fixed-window') {
    const opened = history.reduce((start, { at }) => (at >= start + WINDOW_MS ? at : start), -Infinity);
    return now < opened + WINDOW_MS ? limit - spentSince(opened) : limit;
  }
  // The tightest stretch that ends now: a full bucket, plus what flowed in, less what was spent.
  return Math.min(
    burst,
    ...history.map(({ at }) => burst + Math.floor(((now - at) * limit) / WINDOW_MS) - spentSince(at)),
  );
}

/** The real scripts on a real Redis, with only the clocks in the test's hands. */
async function limiterWithClock() {
  const { app, redis } = await startReplica(deployment());
  const clock = takeRedisClock(redis);
  const localClock = vi.spyOn(performance, 'now').mockImplementation(() => clock.now);
  onTestFinished(() => localClock.mockRestore());
  return { limiter: app.get(RateLimitService), clock };
}

const termsOf = (algorithm: Algorithm): fc.Arbitrary<Terms> =>
  fc.record({
    algorithm: fc.constant(algorithm),
    limit: fc.constantFrom(1, 3, 7, 40),
    burst: algorithm === 'token-bucket' ? fc.constantFrom(undefined, 2, 11) : fc.constant(undefined),
  });
const anyTerms = fc.oneof(termsOf('fixed-window'), termsOf('sliding-log'), termsOf('token-bucket'));
const steps = fc.array(
  fc.record({
    afterMs: fc.oneof(
      fc.constantFrom(0, 0, 1, 500, WINDOW_MS / 2, WINDOW_MS - 1, WINDOW_MS),
      fc.nat(WINDOW_MS / 3),
    ),
    cost: fc.constantFrom(1, 1, 1, 2, 5, 20, 0),
    action: fc.constantFrom('consume', 'consume', 'consume', 'peek'),
  }),
  { minLength: 10, maxLength: 30 },
);

it.each([
  ['a fixed window', fc.tuple(termsOf('fixed-window'))],
  ['a sliding log', fc.tuple(termsOf('sliding-log'))],
  ['a token bucket', fc.tuple(termsOf('token-bucket'))],
  ['several limits, all or nothing', fc.array(anyTerms, { minLength: 2, maxLength: 3 })],
])('%s: every answer matches a plain model, to the millisecond', async (_name, rules) => {
  const { limiter, clock } = await limiterWithClock();
  let client = 0;
  await fc.assert(
    fc.asyncProperty(rules as fc.Arbitrary<Terms[]>, steps, async (allTerms, script) => {
      const history: { at: number; cost: number }[] = [];
      const keys = allTerms.map(() => `client ${client++}`);
      const left = (afterMs: number) =>
        Math.min(...allTerms.map((terms) => allowance(terms, history, clock.now + afterMs)));
      const isFull = (afterMs: number) =>
        allTerms.every(
          (terms) => allowance(terms, history, clock.now + afterMs) === (terms.burst ?? terms.limit),
        );

      for (const { afterMs, cost, action } of script) {
        clock.now += afterMs;
        const allowed = cost <= left(0);
        const requests = allTerms.map((terms, index) => ({
          ...terms,
          name: 'n',
          key: keys[index]!,
          window: '1h' as const,
          cost,
        }));
        const result = await limiter[action](requests);
        if (allowed && action === 'consume' && cost > 0) history.push({ at: clock.now, cost });

        const { retryAfterMs, resetMs } = result;
        const canEverPass = cost <= left(1000 * WINDOW_MS);
        // A refusal from memory speaks only of the limits that refused, at the moment when they did.
        const isWhole = allowed || allTerms.length === 1;
        expect({
          allowed: result.allowed,
          remaining: isWhole ? result.remaining : left(0),
          passesAtRetry: allowed || !canEverPass || !isWhole || cost <= left(retryAfterMs),
          passesSooner: !allowed && canEverPass && cost <= left(retryAfterMs - 1),
          isFullAtReset: !isWhole || isFull(resetMs),
          isFullSooner: resetMs > 0 && isFull(resetMs - 1),
        }).toEqual({
          allowed,
          remaining: left(0),
          passesAtRetry: true,
          passesSooner: false,
          isFullAtReset: true,
          isFullSooner: false,
        });
      }
    }),
    { seed: 4, numRuns: 120 },
  );
});
