import type { RedisService } from '@hotshelf/redis';
import { vi } from 'vitest';
import { inspect } from './support.js';

/** Runs the real scripts on the real Redis, but at the time that the test sets. Keys still expire in real time. */
export function takeRedisClock(redis: RedisService) {
  const client = inspect();
  const clock = { now: 1_800_000_000_000 };
  for (const method of ['run', 'runNow'] as const) {
    vi.spyOn(redis.state, method).mockImplementation(async (script, input) => {
      const time = [Math.floor(clock.now / 1000), (clock.now % 1000) * 1000];
      const source = script.source.replace("redis.call('TIME')", '{ ARGV[#ARGV - 1], ARGV[#ARGV] }');
      const [reply] = (await client.call('EVAL', [source, ...script.encode([input]), ...time])) as unknown[];
      if (reply instanceof Error) throw reply;
      return reply;
    });
  }
  return clock;
}
