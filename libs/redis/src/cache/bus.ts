import type { RedisConnection } from '../core/connection.js';
import type { Keyspace } from '../core/keys.js';
import type { RedisService } from '../core/redis.service.js';
import { uniqueToken } from '../core/token.js';
import { publishInvalidation, READ_LEASE_MS, renewReadLease } from './bus.lua.js';
import type { Invalidation } from './cache.types.js';

/** Where the bus stood when a message was sent. A jump means that this process missed something. */
export interface Position {
  epoch: number;
  sequence: number;
}

export type BusMessage =
  | ({ type: 'marker'; askedAt: number } & Position)
  | ({ type: 'invalidation'; notice: string } & Position)
  | { type: 'acknowledgement'; id: string; holder: string };

export interface Notice {
  id: string;
  sender: string;
  invalidation: Invalidation;
}

/** This process's end of the channel on which replicas tell each other what to drop. */
export class Bus {
  readonly processId = uniqueToken();
  readonly redis: RedisConnection;
  readonly key: string;
  readonly channels: [everyone: string, inbox: string];
  readonly #keys: Keyspace;
  readonly #awaiting = new Map<string, (holder: string) => void>();

  constructor(redis: RedisService) {
    this.redis = redis.state;
    this.#keys = redis.keyspace('cache-state');
    this.key = this.#keys.grouped('bus');
    this.channels = [this.key, this.#inboxOf(this.processId)];
  }

  /** Returns once every other process has dropped its copies, or can no longer serve them. */
  async broadcast(invalidation: Invalidation): Promise<void> {
    const id = uniqueToken();
    const notice = JSON.stringify({ id, sender: this.processId, invalidation } satisfies Notice);
    const acknowledged = new Set([this.processId]);
    let wake = (): void => {};
    this.#awaiting.set(id, (holder) => {
      acknowledged.add(holder);
      wake();
    });
    try {
      const holders = await this.redis.run(publishInvalidation, { bus: this.key, channel: this.key, notice });
      const listedAt = performance.now();
      for (const [holder, leftMs] of holders) {
        const leaseEnd = listedAt + Math.min(leftMs, READ_LEASE_MS);
        while (!acknowledged.has(holder) && performance.now() < leaseEnd) {
          const timer = setTimeout(() => wake(), leaseEnd - performance.now());
          await new Promise<void>((resolve) => (wake = resolve));
          clearTimeout(timer);
        }
      }
    } finally {
      this.#awaiting.delete(id);
    }
  }

  /** If this is lost, the sender waits for our lease to run out instead. */
  acknowledge({ id, sender }: Notice): void {
    const message = JSON.stringify({
      type: 'acknowledgement',
      id,
      holder: this.processId,
    } satisfies BusMessage);
    this.redis.call((client) => client.spublish(this.#inboxOf(sender), message)).catch(() => {});
  }

  receiveAcknowledgement(id: string, holder: string): void {
    this.#awaiting.get(id)?.(holder);
  }

  /** Asks for a marker. Resolves to Redis's clock. */
  renewLease(askedAt: number): Promise<number> {
    const inbox = this.channels[1];
    // In a batch, it could leave after `returnLease` and take the lease again.
    return this.redis.runNow(renewReadLease, { bus: this.key, inbox, holder: this.processId, askedAt });
  }

  async returnLease(): Promise<void> {
    await this.redis.call((client) => client.hdel(this.key, `@${this.processId}`));
  }

  #inboxOf(processId: string): string {
    return this.#keys.grouped('bus', processId);
  }
}
