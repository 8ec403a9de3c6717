import { Redis } from 'ioredis';
import type { OpenQueue, Order } from './order-queue.js';

const BLOCK_SECONDS = 0.1;

/** The textbook `LPUSH` and `BRPOP`. Once a job is popped, it exists only in its worker's memory. */
export const openPlainList: OpenQueue = async ({ redisUrl, name }) => {
  const redis = new Redis(redisUrl);
  const loops: Promise<void>[] = [];
  let isOpen = true;

  async function loop(handle: (order: Order) => Promise<void>): Promise<void> {
    const connection = redis.duplicate();
    while (isOpen) {
      const popped = await connection.brpop(name, BLOCK_SECONDS);
      if (popped) await handle(JSON.parse(popped[1]) as Order).catch(() => {});
    }
    await connection.quit();
  }

  return {
    add: (orders) => redis.lpush(name, ...orders.map((order) => JSON.stringify(order))),
    consume: async ({ concurrency }, handle) => {
      while (loops.length < concurrency) loops.push(loop(handle));
    },
    unfinished: () => redis.llen(name),
    close: () => {
      isOpen = false;
      return Promise.all([...loops, redis.quit()]);
    },
  };
};
