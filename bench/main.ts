// npm run bench [-- PART [TEXT]]: every part, or one, or only its comparisons with TEXT in their title.
import { Cluster } from 'ioredis';
import { mkdtempSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { localRedis } from '../tools/servers/find.js';
import { freePort } from '../tools/servers/ports.js';
import { compare } from './harness/compare.js';
import type { Server, Suite } from './harness/comparison.js';
import { peerClient } from './harness/peer-client.js';
import { formatCallMs, slowestCallMs } from './harness/slow-log.js';

const PARTS = [
  'http',
  'cache',
  'rate-limit',
  'queues',
  'cluster',
  'discovery',
  'matching',
  'routes',
  'bulk',
  'mix',
];
/** These take too long to run unless they are named. */
const LONG_PARTS = ['soak'];
const SETTINGS = ['appendonly', 'no', 'slowlog-log-slower-than', 1000, 'slowlog-max-len', 100_000];

const [part, text] = process.argv.slice(2);
const known = [...PARTS, ...LONG_PARTS];
if (part && !known.includes(part))
  throw new Error(`There is no part "${part}". Choose from: ${known.join(', ')}.`);

for (const name of part ? [part] : PARTS) {
  const suiteUrl = new URL(`${name}/suite.js`, import.meta.url).href;
  const suite = (await import(suiteUrl)) as Suite;
  const server = await (suite.startServer?.() ?? startRedis());
  try {
    await run(suiteUrl, suite, server.url);
  } finally {
    await server.discard();
  }
}

async function startRedis(): Promise<Server> {
  const server = localRedis({
    folder: mkdtempSync(join(tmpdir(), 'hotshelf-bench-')),
    port: await freePort(),
    throwAway: true,
  });
  await server.start();
  return server;
}

async function run(suiteUrl: string, suite: Suite, redisUrl: string): Promise<void> {
  const redis = await peerClient(redisUrl);
  const masters = redis instanceof Cluster ? redis.nodes() : [redis];
  let tearDown: (() => Promise<void>) | undefined;
  try {
    for (const master of masters) await master.config('SET', ...SETTINGS);
    const version = /^redis_version:(\S+)/m.exec(await redis.info('server'))?.[1];
    console.log(
      `Node ${process.version}, Redis ${version} on loopback, ${cpus().length} x ${cpus()[0]?.model}`,
    );

    const chosen = (suite.comparisons ?? []).filter(({ title }) => title.includes(text ?? ''));
    await slowestCallMs(redis);
    tearDown = await suite.setUp?.(redisUrl, chosen);
    if (tearDown)
      console.log(`The slowest Redis call while loading: ${formatCallMs(await slowestCallMs(redis))}.`);
    for (const comparison of chosen) {
      await compare(suiteUrl, comparison, redisUrl, redis);
      if (!tearDown) for (const master of masters) await master.flushall();
    }
    if (!text) await suite.observe?.(redisUrl);
  } finally {
    redis.disconnect();
    await tearDown?.();
  }
}
