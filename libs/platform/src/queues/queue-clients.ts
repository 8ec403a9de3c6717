import { setTimeout as sleep } from 'node:timers/promises';
import { Logger } from '@nestjs/common';
import { type Processor, Queue, type QueueOptions, Worker, type WorkerOptions } from 'bullmq';

const COMMAND_TIMEOUT_MS = 2000;
const JOB_GRACE_MS = 10_000;
const QUIET_MS = 60_000;

/** A queue whose `add` fails while Redis is down or frozen, rather than holding the request. */
export class FailFastQueue extends Queue {
  constructor(name: string, options: QueueOptions) {
    super(name, {
      ...options,
      connection: { ...options.connection, enableOfflineQueue: false, commandTimeout: COMMAND_TIMEOUT_MS },
      skipWaitingForReady: true,
      skipVersionCheck: true,
    });
    this.on('error', errorLog(`Queue ${name}`));
  }

  /** Skips the polite QUIT, whose failure during an outage would leave the connection retrying for ever. */
  override async close(): Promise<void> {
    await this.backend.close(true);
    await super.close();
  }
}

/** A worker that waits out an outage quietly, and whose `close` has a deadline. */
export class PatientWorker extends Worker {
  private closingInTime?: Promise<void>;

  constructor(name: string, processor: Processor, options: WorkerOptions) {
    // Nest hands a worker its queue's connection options, whose deadline would cut short every wait for a job.
    super(name, processor, {
      ...options,
      connection: { ...options.connection, enableOfflineQueue: true, commandTimeout: undefined },
    });
    this.on('error', errorLog(`Worker ${name}`));
  }

  /** A job that outlasts the deadline is run again by another worker once its lock expires. */
  override close(force?: boolean): Promise<void> {
    this.closingInTime ??= Promise.race([super.close(force), sleep(JOB_GRACE_MS, undefined, { ref: false })]);
    return this.closingInTime;
  }
}

/** BullMQ reports every failed reconnection, and prints it raw if nobody listens. */
function errorLog(context: string): (error: Error) => void {
  let quietUntilMs = 0;
  return (error) => {
    if (performance.now() < quietUntilMs) return;
    quietUntilMs = performance.now() + QUIET_MS;
    Logger.warn(`${error.message || error.name} (further errors are left out for a minute)`, context);
  };
}
