import { BullModule, getQueueToken, Processor, WorkerHost } from '@nestjs/bullmq';
import type { Queue } from 'bullmq';
import { expect, test } from 'vitest';
import { Database } from '@hotshelf/platform';
import { startRedis } from '../support/redis.js';
import { barrier, startApp } from './app.js';

async function startQueue(env: Record<string, string>, work = async (_database: Database) => {}) {
  @Processor('mail')
  class MailProcessor extends WorkerHost {
    constructor(private readonly database: Database) {
      super();
    }

    process() {
      return work(this.database);
    }
  }
  const started = await startApp(
    { imports: [BullModule.registerQueue({ name: 'mail' })], providers: [MailProcessor] },
    env,
  );
  return {
    ...started,
    queue: started.app.get<Queue>(getQueueToken('mail')),
    processor: started.app.get(MailProcessor),
  };
}

test('WORKERS=off leaves a job for a replica that has workers', async () => {
  const web = await startQueue({ WORKERS: 'off' }, () => Promise.reject(new Error('ran on the web replica')));
  const job = await web.queue.add('welcome', {});
  expect(await web.queue.getWorkersCount()).toBe(0);
  expect(web.queue.qualifiedName).toBe(`${web.env.REDIS_NAMESPACE}:{queues}:mail`);

  await startQueue({ ...web.env, WORKERS: 'on' });
  await expect.poll(() => job.getState()).toBe('completed');
  expect((await web.queue.getJob(job.id!))?.attemptsMade).toBe(1);
});

test('a job in hand finishes, with its database, before the service stops', async () => {
  const [running, released] = [barrier(), barrier()];
  let rows: unknown;
  const { queue, request, close } = await startQueue({}, async (database) => {
    running.open();
    await released.opened;
    rows = await database.query('SELECT 1 AS one');
  });
  await queue.add('welcome', {});
  await running.opened;
  const closed = close();
  await expect.poll(async () => (await request('GET', '/health/live')).status).toBe(200);
  released.open();
  await closed;
  expect(rows).toEqual([{ one: 1 }]);
});

test('a service boots without Redis, refuses jobs meanwhile, and works once Redis is there', async () => {
  const redis = await startRedis();
  await redis.stop();
  const ran = barrier();
  const { queue } = await startQueue({ REDIS_URL: redis.url }, async () => ran.open());
  await expect(queue.add('welcome', {})).rejects.toThrow(/enableOfflineQueue/);

  await redis.start();
  await expect.poll(() => queue.add('welcome', {})).toHaveProperty('id');
  await ran.opened;
});

test.for(['stop', 'freeze'] as const)(
  'after a Redis %s, adding fails and the service still stops',
  async (fault) => {
    const redis = await startRedis();
    const { queue, close } = await startQueue({ REDIS_URL: redis.url });
    await expect.poll(() => queue.getWorkersCount()).toBe(1);
    await redis[fault]();
    await expect(queue.add('welcome', {})).rejects.toThrow(/./);
    await expect(close()).resolves.toBeUndefined();
  },
);

test("a worker may wait for a job longer than a queue's command deadline", async () => {
  const ran = barrier();
  const { processor, queue } = await startQueue({}, async () => ran.open());
  const errors: Error[] = [];
  processor.worker.on('error', (error) => errors.push(error));
  await expect.poll(() => queue.getWorkersCount()).toBe(1);
  await queue.add('welcome', {}, { delay: 2500 });
  await ran.opened;
  expect(errors).toEqual([]);
});
