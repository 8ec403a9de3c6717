import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { QUEUES, type QueueKind } from './queues/index.js';
import { order, type Order, type OrderQueue } from './queues/order-queue.js';
import { WorkerProcess } from './worker-process.js';
import type { Delivery } from './worker.js';

export const JOBS_IN_HAND = 5;
export const FEW_ORDERS = 100;
export const DELAY_MS = 1000;
const ORDERS_PER_ADD = 500;
const CONCURRENCY = 64;
const GROUP = 'email';
const SETTLE_TIMEOUT_MS = 60_000;

/** A new, empty queue, and the means to put workers on it. */
interface Stage {
  queue: OrderQueue;
  workers: [WorkerProcess, WorkerProcess];
  start: (worker: WorkerProcess, options?: { group?: string; stalls?: boolean }) => Promise<Delivery[]>;
}

/** Cells of the table, by column. */
export type Cells = Record<string, string | number>;

const orders = (count: number, first = 0): Order[] =>
  Array.from({ length: count }, (_, i) => order(first + i));
const numbers = (deliveries: Delivery[]): Set<number> => new Set(deliveries.map(({ number }) => number));
const verdict = (isMet: boolean, evidence: string): string => `${isMet ? 'yes' : 'no'} (${evidence})`;

/** Puts one kind of queue through every trial, with two worker processes. */
export async function runTrials(kind: QueueKind, redisUrl: string, orderCount: number): Promise<Cells> {
  const workers: Stage['workers'] = [new WorkerProcess(), new WorkerProcess()];

  async function run(trial: (stage: Stage) => Promise<Cells>, deadAfterMs = 30_000): Promise<Cells> {
    const settings = { redisUrl, name: randomUUID(), deadAfterMs, keepFinished: FEW_ORDERS };
    const queue = await QUEUES[kind](settings);
    const start: Stage['start'] = (worker, { group = GROUP, stalls = false } = {}) =>
      worker.ask({
        kind,
        settings,
        stalls,
        consume: { group, concurrency: stalls ? JOBS_IN_HAND : CONCURRENCY },
      });
    return trial({ queue, workers, start }).finally(() => queue.close());
  }

  try {
    const speed = await run((stage) => throughput(stage, orderCount));
    const requests = { ...(await run(secondConsumer)), ...(await run(replay)), ...(await run(delayedJob)) };
    return { ...speed, ...(await run(crashAndPoison, 1000)), ...requests };
  } finally {
    for (const worker of workers) worker.kill();
  }
}

async function settled(queue: OrderQueue): Promise<void> {
  const deadline = performance.now() + SETTLE_TIMEOUT_MS;
  while ((await queue.unfinished()) > 0) {
    if (performance.now() > deadline)
      throw new Error(`A queue still had jobs after ${SETTLE_TIMEOUT_MS} ms.`);
    await sleep(5);
  }
}

async function throughput({ queue, workers, start }: Stage, count: number): Promise<Cells> {
  await Promise.all(workers.map((worker) => start(worker)));
  const startedAt = performance.now();
  for (let first = 0; first < count; first += ORDERS_PER_ADD) {
    await queue.add(orders(Math.min(ORDERS_PER_ADD, count - first), first));
  }
  await settled(queue);
  const seconds = (performance.now() - startedAt) / 1000;
  const deliveries = await Promise.all(workers.map((worker) => worker.ask('stop')));
  return { 'Jobs/s': Math.round(numbers(deliveries.flat()).size / seconds).toLocaleString('en') };
}

/** One worker is killed with jobs in hand. The other gets the rest, and one order that always fails. */
async function crashAndPoison({ queue, workers: [victim, survivor], start }: Stage): Promise<Cells> {
  await queue.add(orders(FEW_ORDERS - 1));
  const interrupted = numbers(await start(victim, { stalls: true }));
  victim.kill();
  await queue.add([{ ...order(FEW_ORDERS - 1), isPoison: true }]);
  await start(survivor);
  await settled(queue);
  const confirmed = (await survivor.ask('stop')).filter(({ isConfirmed }) => isConfirmed);
  const deadLettered = (await queue.deadLettered?.(GROUP)) ?? 0;
  const firstTries = [...numbers(confirmed)].filter((number) => !interrupted.has(number));
  return {
    Lost: FEW_ORDERS - numbers(confirmed).size - deadLettered,
    Repeated: confirmed.length - firstTries.length,
    'Dead-lettered': deadLettered,
  };
}

async function secondConsumer({ queue, workers: [email, analytics], start }: Stage): Promise<Cells> {
  await Promise.all([start(email), start(analytics, { group: 'analytics' })]);
  await queue.add(orders(FEW_ORDERS));
  await settled(queue);
  const [first, second] = [numbers(await email.ask('stop')), numbers(await analytics.ask('stop'))];
  const seenByBoth = [...first].filter((number) => second.has(number)).length;
  return { 'Second consumer': verdict(seenByBoth === FEW_ORDERS, `${seenByBoth} to both`) };
}

async function replay({ queue, workers: [worker], start }: Stage): Promise<Cells> {
  await start(worker);
  await queue.add(orders(FEW_ORDERS));
  await settled(queue);
  await queue.replay?.(GROUP);
  await settled(queue);
  const deliveries = await worker.ask('stop');
  const again = deliveries.length - numbers(deliveries).size;
  return { Replay: verdict(again === FEW_ORDERS, `${again} again`) };
}

async function delayedJob({ queue, workers: [worker], start }: Stage): Promise<Cells> {
  await start(worker);
  const addedAtMs = Date.now();
  await queue.add(orders(1), DELAY_MS);
  await settled(queue);
  const [delivery] = await worker.ask('stop');
  const waitedMs = delivery!.atMs - addedAtMs;
  return { 'Delayed job': verdict(waitedMs >= DELAY_MS, `after ${waitedMs} ms`) };
}
