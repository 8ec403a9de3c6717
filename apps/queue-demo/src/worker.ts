// A worker process. It obeys one command at a time, and answers each with the deliveries that it has seen.
import { QUEUES, type QueueKind } from './queues/index.js';
import type { Consumer, OrderQueue, QueueSettings } from './queues/order-queue.js';

export interface Delivery {
  number: number;
  atMs: number;
  isConfirmed: boolean;
}

export type Command =
  /** With `stalls`, no job ever ends, and the answer comes when the worker is full. */
  { consume: Consumer; kind: QueueKind; settings: QueueSettings; stalls: boolean } | 'stop';

let queue: OrderQueue | undefined;
const deliveries: Delivery[] = [];
const answer = (): void => void process.send!(deliveries.splice(0));

async function obey(command: Command): Promise<void> {
  if (command === 'stop') {
    await queue?.close();
    return answer();
  }
  const { consume, kind, settings, stalls } = command;
  queue = await QUEUES[kind](settings);
  await queue.consume(consume, async ({ number, isPoison }) => {
    deliveries.push({ number, atMs: Date.now(), isConfirmed: !stalls && !isPoison });
    if (isPoison) throw new Error(`Order ${number} cannot be confirmed.`);
    if (!stalls) return;
    if (deliveries.length === consume.concurrency) answer();
    await new Promise(() => {});
  });
  if (!stalls) process.send!([]);
}

process.on('message', (command: Command) => void obey(command));
process.on('disconnect', () => process.exit());
process.send!([]);
