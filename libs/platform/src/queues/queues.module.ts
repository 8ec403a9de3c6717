import { once } from 'node:events';
import { BullModule, BullRegistrar, type BullRootModuleOptions, WorkerHost } from '@nestjs/bullmq';
import { Module, type OnModuleInit } from '@nestjs/common';
import { DiscoveryModule, DiscoveryService, ModuleRef } from '@nestjs/core';
import { RedisConnection } from 'bullmq';
import { RedisService, Workers } from '@hotshelf/redis';
import { Settings } from '../config/settings.js';
import { FailFastQueue, openQueueClient, PatientWorker } from './queue-clients.js';

RedisConnection.clientFactory = openQueueClient;
BullModule.queueClass = FailFastQueue;
BullModule.workerClass = PatientWorker;

function queueOptions({ redisUrl, redisNamespace }: Settings): BullRootModuleOptions {
  return {
    connection: { url: redisUrl, retryStrategy: (attempt: number) => Math.min(attempt * 100, 1000) },
    // The braces keep the keys of BullMQ's scripts in one Cluster slot.
    prefix: `${redisNamespace}:{queues}`,
    defaultJobOptions: {
      attempts: 5,
      backoff: { type: 'exponential', delay: 1000, jitter: 0.5 },
      removeOnComplete: { count: 100 },
      removeOnFail: { count: 1000 },
    },
  };
}

/** BullMQ's defaults and its workers' lifetime. A feature adds `registerQueue` and a `@Processor`. */
@Module({
  imports: [
    DiscoveryModule,
    BullModule.forRootAsync({
      inject: [Settings],
      useFactory: queueOptions,
      extraOptions: { manualRegistration: true },
    }),
  ],
})
export class QueuesModule implements OnModuleInit {
  constructor(
    private readonly workers: Workers,
    private readonly redis: RedisService,
    private readonly discovery: DiscoveryService,
    private readonly moduleRef: ModuleRef,
  ) {}

  onModuleInit(): void {
    // BullMQ would go on taking jobs that Redis may drop.
    if (this.redis.state.evictionRisk) throw new Error(this.redis.state.evictionRisk);
    const processors = this.discovery
      .getProviders()
      .map(({ instance }): unknown => instance)
      .filter((provider): provider is WorkerHost<PatientWorker> => provider instanceof WorkerHost);
    if (!this.workers.isEnabled || processors.length === 0) return;
    this.moduleRef.get(BullRegistrar, { strict: false }).register();
    for (const { worker } of processors)
      this.workers.add(worker.name, (stopping) => this.run(worker, stopping));
  }

  private async run(worker: PatientWorker, stopping: AbortSignal): Promise<void> {
    worker.start();
    await once(stopping, 'abort');
    // Without Redis no job can be marked as done, so there is nothing to wait for.
    await worker.close(!this.redis.state.isUp);
  }
}
