import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { openBullMq } from '../../apps/queue-demo/src/queues/bullmq.js';
import { openReliableList, openStream } from '../../apps/queue-demo/src/queues/hotshelf.js';
import { order, type OpenQueue, type Order } from '../../apps/queue-demo/src/queues/order-queue.js';
import { Batcher } from '../../libs/redis/src/core/batcher.js';
import type { Comparison, Contender } from '../harness/comparison.js';

/** Enough jobs on the way that no queue runs dry. */
const CALLERS = 2048;
const ACKNOWLEDGE_WITHIN_MS = 1000;

/**
 * An operation adds a job and ends when the job is handled. A worker takes a job only in place of one that it
 * acknowledges, so acknowledgements keep pace; `verify` sees the last ones in. Retries and recovery are on.
 */
function contender(open: OpenQueue, concurrency: number, bulkSize: number): Contender {
  return async (redisUrl) => {
    const queue = await open({ redisUrl, name: randomUUID(), deadAfterMs: 30_000, keepFinished: 0 });
    const bulks = new Batcher<Order, unknown>((orders) => queue.add(orders), bulkSize);
    const awaited = new Map<number, () => void>();
    let deliveries = 0;
    await queue.consume({ group: 'email', concurrency }, async ({ number }) => {
      deliveries++;
      awaited.get(number)?.();
      awaited.delete(number);
    });
    return {
      operate: (index) =>
        new Promise<void>((resolve, reject) => {
          awaited.set(index, resolve);
          bulks.add(0, order(index), () => {}).catch(reject);
        }),
      // Every job was handled, or its operation would not have ended. So an equal count means once each.
      verify: async (operations) => {
        const deadline = performance.now() + ACKNOWLEDGE_WITHIN_MS;
        while ((await queue.unfinished()) > 0) {
          assert.ok(performance.now() < deadline, 'Some jobs were not acknowledged');
          await sleep(1);
        }
        assert.equal(deliveries, operations, 'The count of deliveries');
      },
    };
  };
}

// At its fastest: bulk adds, no auto-pipelining, and each job removed as it completes.
const BULLMQ = {
  'BullMQ, concurrency 64, addBulk of 64': contender(openBullMq, 64, 64),
  'BullMQ, concurrency 256, addBulk of 64': contender(openBullMq, 256, 64),
  'BullMQ, concurrency 1024, addBulk of 512': contender(openBullMq, 1024, 512),
};

export const comparisons: Comparison[] = [
  {
    title: 'Stream, enqueue to acknowledgement',
    callers: CALLERS,
    target: 5,
    contenders: {
      'Hotshelf stream, concurrency 64': contender(openStream, 64, 64),
      'Hotshelf stream, concurrency 256': contender(openStream, 256, 64),
      ...BULLMQ,
    },
  },
  {
    title: 'List queue, enqueue to acknowledgement',
    callers: CALLERS,
    target: 3,
    contenders: {
      'Hotshelf list, concurrency 64': contender(openReliableList, 64, 64),
      'Hotshelf list, concurrency 256': contender(openReliableList, 256, 64),
      ...BULLMQ,
    },
  },
];
