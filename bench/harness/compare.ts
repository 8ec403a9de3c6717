import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Comparison } from './comparison.js';
import { printTable } from '../../tools/table.js';

const WARM_UP_MS = 700;
const ROUND_MS = 400;
const ROUNDS = 7;

/** Times the contenders in turn, round after round, and prints each one's median. */
export async function compare(suiteUrl: string, comparison: Comparison, redisUrl: string): Promise<void> {
  const { title, callers, target, contenders } = comparison;
  const entries = Object.keys(contenders).map((name) => {
    const child = fork(new URL('contender-process.js', import.meta.url), [suiteUrl, title, name, redisUrl]);
    return { name, child, isReady: reply(child), rates: [] as number[] };
  });
  try {
    await Promise.all(entries.map(({ isReady }) => isReady));
    for (const { child } of entries) await round(child, WARM_UP_MS);
    for (let count = 0; count < ROUNDS; count++) {
      for (const { child, rates } of entries) rates.push(await round(child, ROUND_MS));
    }
  } finally {
    for (const { child } of entries) if (child.connected) child.disconnect();
  }

  const results = entries.map(({ name, rates }) => ({
    name,
    rate: median(rates),
    isOurs: name.startsWith('Hotshelf'),
  }));
  const bestPeer = Math.max(...results.filter(({ isOurs }) => !isOurs).map(({ rate }) => rate));
  printTable(
    [`${title} (${callers} at a time)`, 'Per second', 'Against the best peer'],
    results.map(({ name, rate, isOurs }) => [
      name,
      Math.round(rate).toLocaleString('en'),
      isOurs
        ? `${(rate / bestPeer).toFixed(2)}x (target ${target}x: ${rate / bestPeer >= target ? 'met' : 'MISSED'})`
        : '',
    ]),
  );
}

function round(child: ChildProcess, durationMs: number): Promise<number> {
  child.send(durationMs);
  return reply(child);
}

async function reply(child: ChildProcess): Promise<number> {
  const exited = new AbortController();
  const abort = (): void => exited.abort(new Error('A contender failed. Its error is above.'));
  child.once('exit', abort);
  const [rate] = (await once(child, 'message', { signal: exited.signal })) as [number];
  child.off('exit', abort);
  return rate;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}
