import { BullModule, getQueueToken, Processor, WorkerHost } from '@nestjs/bullmq';
import { Module } from '@nestjs/common';
import { type Job, type Queue, UnrecoverableError } from 'bullmq';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'vitest';
import { Database } from '@hotshelf/platform';
import { barrier } from '../support/barrier.js';
import { startRedis } from '../support/redis.js';
import { startApp } from './app.js';

async function startQueue(
  env: Record<string, string>,
  work = async (_database: Database, _job: Job) => {},
  imports: any[] = [],
) {
  @Processor('mail')
  class MailProcessor extends WorkerHost {
    constructor(private readonly database: Database) {
      super();
    }

    process(job: Job) {
      return work(this.database, job);
    }
  }
  const started = await startApp(
    { imports: [BullModule.registerQueue({ name: 'mail' }), ...imports], providers: [MailProcessor] },
    env,
  );
  return {
    ...started,
    queue: started.app.get<Queue>(getQueueToken('mail')),
    processor: started.app.get(MailProcessor),
  };
}

test.concurrent('shutdown ends at its deadline when Redis stops during the last job', async ({ expect }) => {
  const redis = await startRedis();
  const running = barrier();
  const { queue, processor, close } = await startQueue({ REDIS_URL: redis.url }, () => {
    running.open();
    return barrier().opened;
  });
  await expect.poll(() => queue.add('welcome', {})).toHaveProperty('id');
  await running.opened;
  processor.worker.once('closing', () => void redis.stop());
  await expect(close()).resolves.toBeUndefined();
});

test.concurrent(
  'a delayed job and a new one both complete after Redis was away for five seconds',
  async ({ expect }) => {
    const redis = await startRedis();
    const ran: string[] = [];
    const { queue } = await startQueue({ REDIS_URL: redis.url }, async (_, job) => void ran.push(job.name));
    await expect.poll(() => queue.getWorkersCount()).toBe(1);
    await queue.add('delayed', {}, { delay: 3000 });
    await redis.stop();
    await sleep(5000);
    await redis.start();
    await expect.poll(() => queue.add('new', {})).toHaveProperty('id');
    await expect.poll(() => queue.getCompletedCount(), { timeout: 40_000 }).toBe(2);
    expect(ran.sort()).toEqual(['delayed', 'new']);
  },
);

test.concurrent('WORKERS=off leaves a job for a replica that has workers', async ({ expect }) => {
  const web = await startQueue({ WORKERS: 'off' }, () => Promise.reject(new Error('ran on the web replica')));
  const job = await web.queue.add('welcome', {});
  expect(await web.queue.getWorkersCount()).toBe(0);
  expect(web.queue.qualifiedName).toBe(`${web.env.REDIS_NAMESPACE}:{queues}:mail`);

  await startQueue({ ...web.env, WORKERS: 'on' });
  await expect.poll(() => job.getState()).toBe('completed');
  expect((await web.queue.getJob(job.id!))?.attemptsMade).toBe(1);
});

test.concurrent('no job runs before the last module has bootstrapped', async ({ expect }) => {
  const web = await startQueue({ WORKERS: 'off' });
  await web.queue.addBulk([1, 2, 3].map(() => ({ name: 'welcome', data: {} })));
  let isReady = false;
  @Module({})
  class SlowModule {
    async onApplicationBootstrap() {
      await sleep(2000);
      isReady = true;
    }
  }
  const seen: boolean[] = [];
  await startQueue({ ...web.env, WORKERS: 'on' }, async () => void seen.push(isReady), [SlowModule]);
  await expect.poll(() => web.queue.getCompletedCount()).toBe(3);
  expect(seen).toEqual([true, true, true]);
});

test.concurrent(
  'at shutdown the job in hand stores its rows and follow-up jobs, and no other starts',
  async ({ expect }) => {
    const [running, released] = [barrier(), barrier()];
    const started: string[] = [];
    const { queue, processor, env, close } = await startQueue({}, async (database, job) => {
      started.push(job.name);
      running.open();
      await released.opened;
      await database.query('CREATE TABLE sent AS SELECT 1 AS one');
      await queue.add('follow-up', {});
    });
    const web = await startQueue({ ...env, WORKERS: 'off' });
    await queue.addBulk(['first', 'second'].map((name) => ({ name, data: {} })));
    await running.opened;
    processor.worker.once('closing', released.open);
    await close();

    expect(started).toEqual(['first']);
    expect(await web.app.get(Database).query('SELECT * FROM sent')).toEqual([{ one: 1 }]);
    expect(await web.queue.getJobCounts('completed', 'waiting')).toMatchObject({ completed: 1, waiting: 2 });
  },
);

test.concurrent(
  'of 10,000 finished jobs, Redis keeps 100 that succeeded and 1,000 that failed',
  async ({ expect }) => {
    const { queue, processor } = await startQueue({}, async (_, job) => {
      if (job.name === 'bad') throw new UnrecoverableError('No such address');
    });
    processor.worker.concurrency = 50;
    await expect.poll(() => queue.getWorkersCount()).toBe(1);
    for (let batch = 0; batch < 20; batch++) {
      await queue.addBulk(
        Array.from({ length: 500 }, (_, n) => ({ name: n % 2 ? 'good' : 'bad', data: {} })),
      );
    }
    await expect
      .poll(() => queue.getJobCounts(), { timeout: 40_000 })
      .toMatchObject({ waiting: 0, active: 0, delayed: 0, completed: 100, failed: 1000 });
  },
);

test.concurrent(
  'a service boots without Redis, refuses jobs meanwhile, and works once Redis is there',
  async ({ expect }) => {
    const redis = await startRedis();
    await redis.stop();
    const ran = barrier();
    const { queue } = await startQueue({ REDIS_URL: redis.url }, async () => ran.open());
    await expect(queue.add('welcome', {})).rejects.toThrow(/enableOfflineQueue/);

    await redis.start();
    await expect.poll(() => queue.add('welcome', {})).toHaveProperty('id');
    await ran.opened;
  },
);

test.concurrent.for(['stop', 'freeze'] as const)(
  'after a Redis %s, adding fails and the service still stops',
  async (fault, { expect }) => {
    const redis = await startRedis();
    const { queue, close } = await startQueue({ REDIS_URL: redis.url });
    await expect.poll(() => queue.getWorkersCount()).toBe(1);
    await redis[fault]();
    await expect(queue.add('welcome', {})).rejects.toThrow(
      fault === 'stop' ? /enableOfflineQueue/ : /timed out/,
    );
    await expect(close()).resolves.toBeUndefined();
  },
);

test.concurrent("a worker may wait for a job longer than a queue's command deadline", async ({ expect }) => {
  const ran = barrier();
  const { processor, queue } = await startQueue({}, async () => ran.open());
  const errors: Error[] = [];
  processor.worker.on('error', (error) => errors.push(error));
  await expect.poll(() => queue.getWorkersCount()).toBe(1);
  await queue.add('welcome', {}, { delay: 2500 });
  await ran.opened;
  expect(errors).toEqual([]);
});
