// npm run bench [-- PART [TEXT]]: every part, or one, or only its comparisons with TEXT in their title.
import { Redis } from 'ioredis';
import { mkdtempSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { localRedis } from '../tools/servers/find.js';
import { freePort } from '../tools/servers/ports.js';
import { compare } from './harness/compare.js';
import type { Suite } from './harness/comparison.js';
import { formatCallMs, slowestCallMs } from './harness/slow-log.js';

const PARTS = ['cache', 'rate-limit', 'queues', 'discovery', 'matching', 'bulk', 'mix', 'soak'];

const [part, text] = process.argv.slice(2);
if (part && !PARTS.includes(part))
  throw new Error(`There is no part "${part}". Choose from: ${PARTS.join(', ')}.`);

const server = localRedis({
  folder: mkdtempSync(join(tmpdir(), 'hotshelf-bench-')),
  port: await freePort(),
  throwAway: true,
});
await server.start();
const redis = new Redis(server.url);
try {
  await redis.config('SET', 'appendonly', 'no', 'slowlog-log-slower-than', 1000, 'slowlog-max-len', 100_000);
  const version = /^redis_version:(\S+)/m.exec(await redis.info('server'))?.[1];
  console.log(
    `Node ${process.version}, Redis ${version} on loopback, ${cpus().length} x ${cpus()[0]?.model}`,
  );

  for (const name of part ? [part] : PARTS) {
    const suiteUrl = new URL(`${name}/suite.js`, import.meta.url).href;
    const suite = (await import(suiteUrl)) as Suite;
    const chosen = suite.comparisons.filter(({ title }) => title.includes(text ?? ''));
    await slowestCallMs(redis);
    const tearDown = await suite.setUp?.(server.url, chosen);
    try {
      if (tearDown)
        console.log(`The slowest Redis call while loading: ${formatCallMs(await slowestCallMs(redis))}.`);
      for (const comparison of chosen) {
        await compare(suiteUrl, comparison, server.url, redis);
        if (!tearDown) await redis.flushall();
      }
      if (!text) await suite.observe?.(server.url);
    } finally {
      await tearDown?.();
    }
    await redis.flushall();
  }
} finally {
  redis.disconnect();
  await server.discard();
}
