import type { RedisService } from '@hotshelf/redis';
import { vi } from 'vitest';
import { inspect } from './support.js';

/** Runs the real scripts on the real Redis, but at the time that the test sets. Keys still expire in real time. */
export function takeRedisClock(redis: RedisService) {
  const client = inspect();
  const clock = { now: 1_800_000_000_000 };
  const clockKey = `${redis.namespace}:clock`;
  for (const method of ['run', 'runNow'] as const) {
    vi.spyOn(redis.state, method).mockImplementation(async (script, input) => {
      void client.hset(clockKey, { s: Math.floor(clock.now / 1000), us: (clock.now % 1000) * 1000 });
      const source = script.source.replace("call('TIME')", `call('HMGET', '${clockKey}', 's', 'us')`);
      const [reply] = (await client.call('EVAL', [source, ...script.encode([input])])) as unknown[];
      if (reply instanceof Error) throw reply;
      return reply;
    });
  }
  return clock;
}
