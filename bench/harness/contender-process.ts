// Runs one contender, in a process of its own so that no library shapes another's heap or compiled code.
import { Logger } from '@nestjs/common';
import type { Suite } from './comparison.js';

const [suiteUrl, title, name, redisUrl] = process.argv.slice(2) as [string, string, string, string];
Logger.overrideLogger(['error', 'warn']);
const { comparisons } = (await import(suiteUrl)) as Suite;
const { callers, contenders } = comparisons!.find((comparison) => comparison.title === title)!;
const subject = await contenders[name]!(redisUrl);

/** Memory hits never leave the microtask queue, so timers and sockets get a turn this often, as in a server. */
const OPERATIONS_PER_TURN = 16_384;
let operations = 0;

async function operationsPerSecond(durationMs: number): Promise<number> {
  const [before, startedAt] = [operations, performance.now()];
  let isOver = false;
  let turn: Promise<void> | undefined;
  setTimeout(() => (isOver = true), durationMs);

  async function call(): Promise<void> {
    while (!isOver) {
      if (operations % OPERATIONS_PER_TURN === 0) {
        turn ??= new Promise<void>((resolve) => setImmediate(resolve)).then(() => (turn = undefined));
      }
      if (turn) await turn;
      await subject.operate(operations++);
    }
  }
  await Promise.all(Array.from({ length: callers }, call));
  const rate = ((operations - before) / (performance.now() - startedAt)) * 1000;
  await subject.verify(operations);
  return rate;
}

process.on(
  'message',
  (durationMs: number) => void operationsPerSecond(durationMs).then((rate) => process.send!(rate)),
);
process.on('disconnect', () => process.exit());
process.send!(0);
