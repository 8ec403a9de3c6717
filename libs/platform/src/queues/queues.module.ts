import { BullModule, BullRegistrar, type BullRootModuleOptions, WorkerHost } from '@nestjs/bullmq';
import { type BeforeApplicationShutdown, Module, type OnApplicationBootstrap } from '@nestjs/common';
import { DiscoveryModule, DiscoveryService, ModuleRef } from '@nestjs/core';
import type { Worker } from 'bullmq';
import { RedisService } from '@hotshelf/redis';
import { Settings } from '../config/settings.js';
import { FailFastQueue, PatientWorker } from './queue-clients.js';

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
export class QueuesModule implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private workers: Worker[] = [];

  constructor(
    private readonly settings: Settings,
    private readonly redis: RedisService,
    private readonly discovery: DiscoveryService,
    private readonly moduleRef: ModuleRef,
  ) {}

  onApplicationBootstrap(): void {
    const processors = this.discovery
      .getProviders()
      .map(({ instance }): unknown => instance)
      .filter((provider) => provider instanceof WorkerHost);
    if (!this.settings.workers || processors.length === 0) return;
    this.moduleRef.get(BullRegistrar, { strict: false }).register();
    this.workers = processors.map(({ worker }) => worker);
  }

  /** Jobs in hand finish while Postgres and Redis are still connected. */
  async beforeApplicationShutdown(): Promise<void> {
    // Without Redis no job can be marked as done, so there is nothing to wait for.
    const force = await this.redis.state.ping().then(
      () => false,
      () => true,
    );
    await Promise.all(this.workers.map((worker) => worker.close(force)));
  }
}
