import type { Redis } from 'ioredis';

/** The memory that the matching keys take, by the word after their namespace. */
export async function bytesByKind(redis: Redis, match = '*'): Promise<Map<string, number>> {
  const kinds = new Map<string, number>();
  for await (const keys of redis.scanStream({ match, count: 1000 }) as AsyncIterable<string[]>) {
    const sizes = await Promise.all(keys.map((key) => redis.memory('USAGE', key, 'SAMPLES', 1000)));
    keys.forEach((key, index) => {
      const kind = key.split(':')[1]!;
      kinds.set(kind, (kinds.get(kind) ?? 0) + (sizes[index] ?? 0));
    });
  }
  return kinds;
}
