import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { CacheService, encodePayload, type InvalidationTargets, type Stream } from '@hotshelf/redis';
import { Database } from '../database/database.js';

export const OUTBOX_CHANNEL = 'outbox';

export interface PublishOptions {
  /** The cache entries that the change makes wrong. They go when the transaction ends, even if this process dies. */
  invalidate?: InvalidationTargets;
}

// Postgres delivers a notification at commit, and drops it on a rollback.
const INSERT = `
  WITH added AS (INSERT INTO outbox (stream, payload, invalidation) VALUES ($1, $2, $3))
  SELECT pg_notify('${OUTBOX_CHANNEL}', '')`;

/** Events that commit, or roll back, with the change that they tell of. */
@Injectable()
export class Outbox {
  constructor(
    private readonly cache: CacheService,
    private readonly database: Database,
  ) {}

  /** Once the transaction commits, each group of the stream gets `payload`, which must be JSON data, at least once. */
  async publish<Payload>(
    manager: EntityManager,
    stream: Stream<Payload>,
    payload: NoInfer<Payload>,
    { invalidate }: PublishOptions = {},
  ): Promise<void> {
    if (!manager.queryRunner?.isTransactionActive) {
      throw new Error(
        `An event for "${stream.name}" was published outside a transaction. Pass the manager that Database.transaction gives.`,
      );
    }
    await manager.query(INSERT, [stream, encodePayload(stream, payload), JSON.stringify(invalidate)]);
    if (invalidate) await this.cache.invalidate(invalidate);
  }

  /**
   * Whether some group may still have to handle an event of this stream, or one up to `lastEvent`. It can say so
   * for a second too long.
   */
  async hasUnsettled(stream: Stream<unknown>, lastEvent = Number.MAX_SAFE_INTEGER): Promise<boolean> {
    const rows = await this.database.query('SELECT FROM outbox WHERE stream_name = $1 AND id <= $2 LIMIT 1', [
      stream.name,
      lastEvent,
    ]);
    return rows.length > 0;
  }

  /** The newest event that some group may still have to handle, to wait for with `hasUnsettled`. */
  async lastUnsettled(stream: Stream<unknown>): Promise<number | null> {
    const [row] = await this.database.query<{ id: number | null }>(
      'SELECT max(id) AS id FROM outbox WHERE stream_name = $1',
      [stream.name],
    );
    return row!.id;
  }
}
