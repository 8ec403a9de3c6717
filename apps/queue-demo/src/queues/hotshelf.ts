import { Module, type INestApplicationContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { setTimeout as sleep } from 'node:timers/promises';
// By path, because the benchmark compiles this file too, and plain tsc does not resolve aliases.
import {
  defineListQueue,
  defineStream,
  ListQueueService,
  RedisModule,
  StreamService,
  type GroupStatus,
} from '../../../../libs/redis/src/index.js';
import { MAX_ATTEMPTS, RETRY_DELAY_MS, type OpenQueue, type Order } from './order-queue.js';

const RETRIES = { maxAttempts: MAX_ATTEMPTS, backoff: `${RETRY_DELAY_MS}ms` } as const;

function startApplication(url: string): Promise<INestApplicationContext> {
  @Module({ imports: [RedisModule.forRoot({ url, timeout: '5s' })] })
  class DemoModule {}
  return NestFactory.createApplicationContext(DemoModule, { logger: ['fatal'] });
}

export const openReliableList: OpenQueue = async ({ redisUrl, name, deadAfterMs }) => {
  const app = await startApplication(redisUrl);
  const lists = app.get(ListQueueService);
  const queue = defineListQueue<Order>(name, { ...RETRIES, deadAfter: `${deadAfterMs}ms` });
  return {
    add: (orders) => Promise.all(orders.map((order) => lists.push(queue, order))),
    consume: async ({ concurrency }, handle) => lists.consume(queue, { concurrency }, handle),
    unfinished: () => lists.counts(queue).then(({ waiting, active }) => waiting + active),
    deadLettered: () => lists.counts(queue).then(({ dead }) => dead),
    close: () => app.close(),
  };
};

export const openStream: OpenQueue = async ({ redisUrl, name, deadAfterMs }) => {
  const app = await startApplication(redisUrl);
  const streams = app.get(StreamService);
  const stream = defineStream<Order>(name);
  const groups = async (): Promise<GroupStatus[]> => (await streams.status(stream)).groups;
  return {
    add: (orders) => Promise.all(orders.map((order) => streams.publish(stream, order))),
    consume: async (consumer, handle) => {
      streams.consume(stream, { ...consumer, ...RETRIES, claimAfter: `${deadAfterMs}ms` }, handle);
      while (!(await groups()).some((group) => group.name === consumer.group)) await sleep(5);
    },
    replay: (group) => streams.replay(stream, group, '0-0'),
    unfinished: async () => (await groups()).reduce((sum, { lag, pending }) => sum + lag + pending, 0),
    deadLettered: async (group) => (await streams.deadLetters(stream, group)).length,
    close: () => app.close(),
  };
};
