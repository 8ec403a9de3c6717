import { Queue, Worker } from 'bullmq';
import { createRedisClient } from '../../../../libs/redis/src/index.js';
import { MAX_ATTEMPTS, RETRY_DELAY_MS, type OpenQueue, type Order } from './order-queue.js';

export const openBullMq: OpenQueue = async ({ redisUrl, name, deadAfterMs, keepFinished }) => {
  const connection = createRedisClient(redisUrl, { maxRetriesPerRequest: null });
  // The braces keep a queue's keys in one slot of a Cluster.
  const place = { connection, prefix: `{${name}}` };
  const queue = new Queue<Order>(name, {
    ...place,
    defaultJobOptions: {
      attempts: MAX_ATTEMPTS,
      backoff: RETRY_DELAY_MS,
      removeOnComplete: keepFinished || true,
    },
  });
  await queue.waitUntilReady();
  let worker: Worker<Order> | undefined;
  return {
    add: (orders, delay = 0) =>
      queue.addBulk(orders.map((data) => ({ name: 'confirm', data, opts: { delay } }))),
    consume: async ({ concurrency }, handle) => {
      const recovery = { lockDuration: deadAfterMs, stalledInterval: deadAfterMs };
      worker = new Worker<Order>(name, (job) => handle(job.data), { ...place, concurrency, ...recovery });
      await worker.waitUntilReady();
    },
    replay: () => queue.retryJobs({ state: 'completed' }),
    unfinished: () => queue.getJobCountByTypes('waiting', 'active', 'delayed'),
    deadLettered: () => queue.getFailedCount(),
    close: () => Promise.all([worker?.close(), queue.close()]).finally(() => connection.disconnect()),
  };
};
