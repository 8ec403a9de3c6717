import { Injectable } from '@nestjs/common';
import {
  CacheService,
  type InvalidationTargets,
  RedisService,
  type Stream,
  type StreamStatus,
  StreamService,
} from '@hotshelf/redis';
import { Database } from '../database/database.js';

const BATCH_ROWS = 50;
/** A batch ends with the row that passes this, so that Redis takes it well within a call's deadline. */
const BATCH_BYTES = 2 * 1024 * 1024;

// Rows are found by their state, not by a cursor, so one that commits late is not skipped. A claim is a lease:
// a lock would stay with a frozen process. It gives only ids, since a long reply holds its locks until it is read.
// $1 is whether the cache is up. If not, rows that are due only for their invalidation wait.
const CLAIM = `
  WITH due AS (
    SELECT id, due_at, pg_column_size(payload) + coalesce(pg_column_size(invalidation), 0) AS bytes
    FROM outbox WHERE due_at <= now() AND (epoch IS NULL OR $1)
    ORDER BY due_at, id LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED
  ),
  queued AS (SELECT id, sum(bytes) OVER (ORDER BY due_at, id) - bytes AS bytes_ahead FROM due)
  UPDATE outbox SET due_at = now() + interval '3 seconds'
  WHERE id = ANY(ARRAY(SELECT id FROM queued WHERE bytes_ahead < ${BATCH_BYTES}))
  RETURNING id, (SELECT count(*) FROM due) AS due`;

// $2 is whether the invalidations were confirmed. If not, a row that has one stays due, for that alone.
const MARK = `
  UPDATE outbox SET epoch = sent.epoch, entry = string_to_array(sent.entry, '-')::numeric[],
    invalidation = CASE WHEN NOT $2 THEN invalidation END,
    due_at = CASE WHEN NOT $2 AND invalidation IS NOT NULL THEN due_at END
  FROM json_to_recordset($1) AS sent (id bigint, epoch text, entry text) WHERE outbox.id = sent.id`;

const SELECT_ROWS = `
  SELECT id, stream, payload, invalidation, epoch, array_to_string(entry, '-') AS entry
  FROM outbox WHERE id = ANY($1) ORDER BY id`;

/** Where a row went: the stream's epoch, which changes when Redis may have lost entries, and its entry's id. */
interface Placement {
  id: number;
  epoch: string | null;
  entry: string | null;
}

interface Row extends Placement {
  stream: Stream<unknown>;
  payload: unknown;
  invalidation: InvalidationTargets | null;
}

/** Carries committed rows to their streams. Whatever it fails to mark falls due again when its claim runs out. */
@Injectable()
export class OutboxRelay {
  constructor(
    private readonly database: Database,
    private readonly redis: RedisService,
    private readonly cache: CacheService,
    private readonly streams: StreamService,
  ) {}

  /** Resolves to whether more rows may be due. */
  async relayBatch(): Promise<boolean> {
    if (!this.redis.state.isUp) return false;
    const claimed = await this.database.query<{ id: number; due: number }>(CLAIM, [this.redis.cache.isUp]);
    if (claimed.length === 0) return false;
    const rows = await this.database.query<Row>(SELECT_ROWS, [claimed.map(({ id }) => id)]);

    // First, so that no consumer reads the old value from the cache. A cache that is down is bypassed, so it
    // need not hold events back: their rows stay due for the invalidation alone.
    const { confirmed } = await this.cache.invalidate({
      keys: rows.flatMap(({ invalidation }) => invalidation?.keys ?? []),
      tags: rows.flatMap(({ invalidation }) => invalidation?.tags ?? []),
    });
    const results = await this.publish(rows);
    const placed = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
    await this.database.query(MARK, [JSON.stringify(placed), confirmed]);

    const failure = results.find((result) => result.status === 'rejected');
    if (failure) throw failure.reason;
    return claimed.length === BATCH_ROWS || claimed.length < claimed[0]!.due;
  }

  private publish(rows: Row[]): Promise<PromiseSettledResult<Placement>[]> {
    const statuses = new Map<string, Promise<StreamStatus>>();
    return Promise.allSettled(
      rows.map(async ({ id, stream, payload, epoch, entry }) => {
        if (epoch !== null) return { id, epoch, entry };
        // Before publishing: an epoch read afterwards could vouch for an entry that was lost in between.
        if (!statuses.has(stream.name)) statuses.set(stream.name, this.streams.status(stream));
        const status = await statuses.get(stream.name)!;
        return { id, epoch: status.epoch, entry: await this.streams.publish(stream, payload) };
      }),
    );
  }
}
