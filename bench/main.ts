// npm run bench [-- PART [TEXT]]: every part, or one, or only its comparisons with TEXT in their title.
import { Redis } from 'ioredis';
import { mkdtempSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { localRedis } from '../tools/servers/find.js';
import { freePort } from '../tools/servers/ports.js';
import { compare } from './harness/compare.js';
import type { Suite } from './harness/comparison.js';

const PARTS = ['cache', 'rate-limit', 'queues'];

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
  await redis.config('SET', 'appendonly', 'no');
  const version = /^redis_version:(\S+)/m.exec(await redis.info('server'))?.[1];
  console.log(
    `Node ${process.version}, Redis ${version} on loopback, ${cpus().length} x ${cpus()[0]?.model}`,
  );

  for (const name of part ? [part] : PARTS) {
    const suiteUrl = new URL(`${name}/suite.js`, import.meta.url).href;
    const suite = (await import(suiteUrl)) as Suite;
    for (const comparison of suite.comparisons.filter(({ title }) => title.includes(text ?? ''))) {
      await compare(suiteUrl, comparison, server.url);
      await redis.flushall();
    }
    if (!text) await suite.observe?.(server.url);
  }
} finally {
  redis.disconnect();
  await server.discard();
}
