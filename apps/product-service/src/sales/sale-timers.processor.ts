import { queueOutage, Routine } from '@hotshelf/platform';
import { Workers } from '@hotshelf/redis';
import { InjectQueue, Processor, WorkerHost } from '@nestjs/bullmq';
import { Queue } from 'bullmq';
import { Repricer } from './repricer.service.js';

export const SALES_QUEUE = 'sales';

const MOMENTS = ['startsAt', 'endsAt'] as const;

/**
 * A delayed job wakes the sweep at the very moment that a sale starts or ends. It carries nothing, and the sweep asks
 * Postgres every second anyway, so losing one costs a second. For that reason nothing here waits for Redis.
 */
@Processor(SALES_QUEUE)
export class SaleTimers extends WorkerHost {
  private readonly sweep: Routine;

  constructor(
    @InjectQueue(SALES_QUEUE) private readonly queue: Queue,
    repricer: Repricer,
    workers: Workers,
  ) {
    super();
    this.sweep = new Routine('Sales sweep', () => repricer.step());
    workers.add(this.sweep.name, this.sweep.run);
  }

  async process(): Promise<void> {
    this.sweep.wake();
  }

  set(sale: { id: string; startsAt: Date; endsAt: Date }): void {
    const jobs = MOMENTS.map((moment) => ({
      name: moment,
      data: {},
      opts: { jobId: `${sale.id}-${moment}`, delay: Math.max(0, sale[moment].getTime() - Date.now()) },
    }));
    this.queue.addBulk(jobs).catch(queueOutage.stumbled);
  }

  clear(id: string): void {
    Promise.all(MOMENTS.map((moment) => this.queue.remove(`${id}-${moment}`))).catch(queueOutage.stumbled);
  }
}
