import { queueOutage } from '@hotshelf/platform';
import { InjectQueue } from '@nestjs/bullmq';
import { Injectable } from '@nestjs/common';
import { Queue } from 'bullmq';

export const IMPORTS_QUEUE = 'imports';

/** A job carries nothing: it tells a worker to run what Postgres says is owed. So losing one loses nothing. */
@Injectable()
export class ImportQueue {
  constructor(@InjectQueue(IMPORTS_QUEUE) private readonly queue: Queue) {}

  /** Does not wait for Redis. If the job never arrives or fails, the workers' sweep adds another. */
  wakeWorker(): void {
    this.queue.add('run-owed-imports', {}, { attempts: 1 }).catch(queueOutage.stumbled);
  }
}
