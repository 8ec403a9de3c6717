import { queueOutage, Routine } from '@hotshelf/platform';
import { Workers } from '@hotshelf/redis';
import { InjectQueue, OnWorkerEvent, Processor, WorkerHost } from '@nestjs/bullmq';
import { Logger, type OnModuleDestroy } from '@nestjs/common';
import { Queue } from 'bullmq';
import { ImportLedger } from './import-ledger.service.js';
import { ImportRunner } from './import-runner.service.js';

export const IMPORTS_QUEUE = 'imports';

const SWEEP_INTERVAL_MS = 2000;
/** The rest of the shutdown deadline is for the import to end its batch and let go of its lock. */
const SHARE_OF_SHUTDOWN_GRACE = 0.8;

/** A job carries nothing: it tells a worker to run what Postgres says is owed. So losing one loses nothing. */
@Processor(IMPORTS_QUEUE)
export class ImportProcessor extends WorkerHost implements OnModuleDestroy {
  private readonly logger = new Logger(ImportProcessor.name);
  private readonly interruption = new AbortController();
  private isBusy = false;
  private isClosing = false;

  constructor(
    @InjectQueue(IMPORTS_QUEUE) private readonly queue: Queue,
    private readonly workers: Workers,
    private readonly ledger: ImportLedger,
    private readonly runner: ImportRunner,
  ) {
    super();
    const sweep = new Routine('Import sweep', () => this.sweep(), SWEEP_INTERVAL_MS);
    workers.add(sweep.name, sweep.run);
  }

  /** On any replica. It does not wait for Redis. */
  wakeWorker(): void {
    this.queue.add('run-owed-imports', {}, { attempts: 1 }).catch(queueOutage.stumbled);
  }

  async process(): Promise<void> {
    this.isBusy = true;
    await this.ledger.exclusively(() => this.runOwed()).finally(() => (this.isBusy = false));
  }

  /** The import in hand gets a while to finish. After that it stops between batches, to be resumed later. */
  onModuleDestroy(): void {
    this.isClosing = true;
    setTimeout(() => this.interruption.abort(), this.workers.graceMs * SHARE_OF_SHUTDOWN_GRACE).unref();
  }

  @OnWorkerEvent('failed')
  onFailed(_job: unknown, error: Error): void {
    this.logger.error(`An import was interrupted and will be resumed: ${error.message}`, error.stack);
  }

  /** Makes up for a job that Redis never got, or lost, or gave to a worker that died. */
  private async sweep(): Promise<void> {
    if (!this.isBusy && (await this.ledger.anyOwed())) this.wakeWorker();
  }

  private async runOwed(): Promise<void> {
    while (!this.isClosing) {
      const owed = await this.ledger.startNext();
      if (!owed) return;
      await this.runner.run(owed, this.interruption.signal);
    }
  }
}
