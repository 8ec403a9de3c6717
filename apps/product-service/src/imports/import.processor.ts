import { logFailure } from '@hotshelf/platform';
import { OutageLog, Workers } from '@hotshelf/redis';
import { OnWorkerEvent, Processor, WorkerHost } from '@nestjs/bullmq';
import { Logger, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { ImportLedger } from './import-ledger.service.js';
import { IMPORTS_QUEUE, ImportQueue } from './import-queue.service.js';
import { ImportRunner } from './import-runner.service.js';

const SWEEP_INTERVAL_MS = 2000;
/** The rest of the shutdown deadline is for the import to end its batch and let go of its lock. */
const SHARE_OF_SHUTDOWN_GRACE = 0.8;

@Processor(IMPORTS_QUEUE)
export class ImportProcessor extends WorkerHost implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly logger = new Logger(ImportProcessor.name);
  private readonly sweepOutage = new OutageLog('Import sweep');
  private readonly interruption = new AbortController();
  private sweeper?: NodeJS.Timeout;
  private busy = false;
  private closing = false;

  constructor(
    private readonly workers: Workers,
    private readonly ledger: ImportLedger,
    private readonly runner: ImportRunner,
    private readonly queue: ImportQueue,
  ) {
    super();
  }

  onApplicationBootstrap(): void {
    if (this.workers.isEnabled) this.sweeper = setInterval(() => void this.sweep(), SWEEP_INTERVAL_MS);
  }

  async process(): Promise<void> {
    this.busy = true;
    await this.ledger.exclusively(() => this.runOwed()).finally(() => (this.busy = false));
  }

  /** The import in hand gets a while to finish. After that it stops between batches, to be resumed later. */
  onModuleDestroy(): void {
    this.closing = true;
    clearInterval(this.sweeper);
    setTimeout(() => this.interruption.abort(), this.workers.graceMs * SHARE_OF_SHUTDOWN_GRACE).unref();
  }

  @OnWorkerEvent('failed')
  onFailed(_job: unknown, error: Error): void {
    this.logger.error(`An import was interrupted and will be resumed: ${error.message}`, error.stack);
  }

  private async runOwed(): Promise<void> {
    while (!this.closing) {
      const owed = await this.ledger.startNext();
      if (!owed) return;
      await this.runner.run(owed, this.interruption.signal);
    }
  }

  /** Makes up for a job that Redis never got, or lost, or gave to a worker that died. */
  private async sweep(): Promise<void> {
    try {
      if (!this.busy && (await this.ledger.anyOwed())) this.queue.wakeWorker();
      this.sweepOutage.worked();
    } catch (error) {
      logFailure(error, this.sweepOutage);
    }
  }
}
