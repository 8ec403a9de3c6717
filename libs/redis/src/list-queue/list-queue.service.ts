import { Injectable } from '@nestjs/common';
import { requireInteger } from '../core/errors.js';
import { RedisService } from '../core/redis.service.js';
import { uniqueToken } from '../core/token.js';
import { Workers } from '../core/workers.js';
import { fromEntry, toEntry } from './entry.js';
import { count, push } from './list-queue.lua.js';
import type { DeadJob, JobCounts, JobHandler, ListQueue } from './list-queue.types.js';
import { ListWorker, type QueueKeys } from './list-worker.js';

/** A worker fills its hand with one Lua `unpack`, which takes fewer than 8,000 values. */
const MAX_CONCURRENCY = 5000;

/** Work queues on Redis lists. Each job goes to one worker, at least once. */
@Injectable()
export class ListQueueService {
  readonly #keys = new WeakMap<ListQueue<unknown>, QueueKeys>();

  constructor(
    private readonly redis: RedisService,
    private readonly workers: Workers,
  ) {}

  /** Resolves to the job's id. The pushes of one turn are sent together, in order. Rejects while Redis is down. */
  async push<Payload>(queue: ListQueue<Payload>, payload: NoInfer<Payload>): Promise<string> {
    const id = uniqueToken();
    await this.redis.state.run(push, { waiting: this.#keysOf(queue).waiting, entry: toEntry(id, payload) });
    return id;
  }

  /** Handles up to `concurrency` jobs at a time (default: 16), from the end of bootstrap until shutdown. */
  consume<Payload>(
    queue: ListQueue<Payload>,
    { concurrency = 16 }: { concurrency?: number },
    handler: JobHandler<Payload>,
  ): void {
    requireInteger('concurrency', concurrency, 1, MAX_CONCURRENCY);
    const keys = { ...this.#keysOf(queue), hand: this.#key(queue, 'hand', uniqueToken()) };
    const worker = new ListWorker(this.redis.state, keys, queue, concurrency, handler);
    this.workers.add(`ListQueue:${queue.name}`, (stopping) => worker.run(stopping));
    this.redis.beforeClose(async () => worker.abandon());
  }

  /** A dead worker's jobs count as active until they are reaped. */
  async counts(queue: ListQueue<unknown>): Promise<JobCounts> {
    const [waiting, active, dead] = await this.redis.state.run(count, this.#keysOf(queue));
    return { waiting, active, dead };
  }

  /** The jobs that used up their attempts, the latest first. */
  async deadJobs<Payload>(queue: ListQueue<Payload>, limit = 100): Promise<DeadJob<Payload>[]> {
    const last = requireInteger('limit', limit, 1) - 1;
    const records = await this.redis.state.call((client) => client.lrange(this.#keysOf(queue).dead, 0, last));
    return records.map((record) => {
      const [entry, error] = JSON.parse(record) as [string, string];
      const { id, payload, attempt } = fromEntry<Payload>(entry);
      return { id, payload, attempts: attempt, error };
    });
  }

  #keysOf(queue: ListQueue<unknown>): QueueKeys {
    let keys = this.#keys.get(queue);
    if (!keys) {
      keys = {
        waiting: this.#key(queue, 'waiting'),
        suspects: this.#key(queue, 'suspects'),
        dead: this.#key(queue, 'dead'),
        workers: this.#key(queue, 'workers'),
      };
      this.#keys.set(queue, keys);
    }
    return keys;
  }

  #key({ name }: ListQueue<unknown>, ...parts: string[]): string {
    return this.redis.keyspace('list').grouped(name, ...parts);
  }
}
