import { fork, type ChildProcess } from 'node:child_process';
import type { RedisClient } from '../../libs/redis/src/core/client.js';
import type { Comparison } from './comparison.js';
import { nextMessage } from './next-message.js';
import { median } from './percentile.js';
import { formatCallMs, slowestCallMs } from './slow-log.js';
import { printTable } from '../../tools/table.js';
import { verdict } from './verdict.js';

const WARM_UP_MS = 700;
const ROUND_MS = 250;
const ROUNDS = 7;

/** Times the contenders in turn, round after round, and prints each one's median. */
export async function compare(
  suiteUrl: string,
  comparison: Comparison,
  redisUrl: string,
  redis: RedisClient,
): Promise<void> {
  const { title, callers, target, against, contenders } = comparison;
  const entries = Object.keys(contenders).map((name) => {
    const child = fork(new URL('contender-process.js', import.meta.url), [suiteUrl, title, name, redisUrl]);
    return { name, child, isReady: nextMessage(child), rates: [] as number[], slowestMs: 0 };
  });
  try {
    await Promise.all(entries.map(({ isReady }) => isReady));
    for (const { child } of entries) await round(child, WARM_UP_MS);
    await slowestCallMs(redis);
    for (let count = 0; count < ROUNDS; count++) {
      for (const entry of entries) {
        entry.rates.push(await round(entry.child, ROUND_MS));
        entry.slowestMs = Math.max(entry.slowestMs, await slowestCallMs(redis));
      }
    }
  } finally {
    for (const { child } of entries) if (child.connected) child.disconnect();
  }

  const results = entries.map(({ name, rates, slowestMs }) => ({
    name,
    slowestMs,
    rate: median(rates),
    isOurs: name.startsWith('Hotshelf'),
  }));
  const bestPeer = Math.max(
    ...results.filter(({ name, isOurs }) => (against ? name === against : !isOurs)).map(({ rate }) => rate),
  );
  printTable(
    [
      `${title} (${callers} at a time)`,
      'Per second',
      'Slowest Redis call',
      `Against ${against ?? 'the best peer'}`,
    ],
    results.map(({ name, rate, slowestMs, isOurs }) => [
      name,
      Math.round(rate).toLocaleString('en'),
      formatCallMs(slowestMs),
      isOurs
        ? `${(rate / bestPeer).toFixed(2)}x (target ${target}x: ${verdict(rate / bestPeer >= target)})`
        : '',
    ]),
  );
}

function round(child: ChildProcess, durationMs: number): Promise<number> {
  child.send(durationMs);
  return nextMessage(child);
}
