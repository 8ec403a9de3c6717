import {
  createIORedisClient,
  type IRedisClient,
  type Processor,
  Queue,
  type QueueOptions,
  type RedisOptions,
  Worker,
  type WorkerOptions,
} from 'bullmq';
import { createRedisClient } from '@hotshelf/redis';
import { queueOutage } from '../outages/outage-logs.js';

const COMMAND_TIMEOUT_MS = 2000;

/** Opens each of BullMQ's connections, so that its `url` may name Sentinel or a Cluster. BullMQ closes them. */
export function openQueueClient({ url, host, port, ...behaviour }: RedisOptions): IRedisClient {
  return createIORedisClient(createRedisClient(url ?? { host, port }, behaviour));
}

/** A queue whose `add` fails while Redis is down or frozen, rather than holding the request. */
export class FailFastQueue extends Queue {
  constructor(name: string, options: QueueOptions) {
    super(name, {
      ...options,
      connection: { ...options.connection, enableOfflineQueue: false, commandTimeout: COMMAND_TIMEOUT_MS },
      skipWaitingForReady: true,
      skipVersionCheck: true,
    });
    this.on('error', queueOutage.stumbled);
  }

  /** Skips the polite QUIT, whose failure during an outage would leave the connection retrying for ever. */
  override async close(): Promise<void> {
    await this.backend.close(true);
    await super.close();
  }
}

/** A worker that takes no job until `start`, and waits out an outage quietly. */
export class PatientWorker extends Worker {
  private readonly isStartedByOwner: boolean;

  constructor(name: string, processor: Processor, options: WorkerOptions) {
    // Nest hands a worker its queue's connection options, whose deadline would cut short every wait for a job.
    super(name, processor, {
      ...options,
      autorun: false,
      connection: { ...options.connection, enableOfflineQueue: true, commandTimeout: undefined },
    });
    this.on('error', queueOutage.stumbled);
    this.isStartedByOwner = options.autorun === false;
  }

  start(): void {
    if (!this.isStartedByOwner) this.run().catch((error: Error) => this.emit('error', error));
  }

  /**
   * Nest closes each worker a second time, after the shutdown deadline, and must not wait for the first call.
   * A job that is still running is run again by another worker once its lock expires.
   */
  override async close(force?: boolean): Promise<void> {
    if (!this.closing) await super.close(force);
  }
}
