import { Injectable } from '@nestjs/common';
import { RedisService, type Stream, StreamService } from '@hotshelf/redis';
import { Database } from '../database/database.js';

const BATCH_ROWS = 5000;

// One index probe for each table, however many rows a slow group keeps waiting.
const NEXT = `epoch IS NOT NULL AND (stream_name, epoch) > ($1, $2) ORDER BY stream_name, epoch LIMIT 1`;
const NEXT_EPOCH = `
  SELECT stream, epoch FROM (
    (SELECT stream, stream_name, epoch FROM outbox WHERE ${NEXT})
    UNION ALL (SELECT stream, stream_name, epoch FROM outbox_dead WHERE ${NEXT})
  ) AS firsts ORDER BY stream_name, epoch LIMIT 1`;

// $1 and $2 are a stream's name and epoch, $3 the last entry that every group is done with, $4 its dead letters.
const IS_SETTLED = `stream_name = $1 AND epoch = $2 AND entry <= string_to_array($3, '-')::numeric[]`;
const IS_DEAD = `array_to_string(entry, '-') = ANY($4)`;

const DELETE_SETTLED = `
  WITH settled AS (
    DELETE FROM outbox WHERE id = ANY(ARRAY(
      SELECT id FROM outbox WHERE ${IS_SETTLED} AND due_at IS NULL LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED))
    RETURNING id, stream, stream_name, payload, epoch, entry
  ),
  died AS (INSERT INTO outbox_dead SELECT * FROM settled WHERE ${IS_DEAD}),
  handled AS (DELETE FROM outbox_dead WHERE ${IS_SETTLED} AND NOT ${IS_DEAD})
  SELECT id FROM settled`;

const SEND_AGAIN = `
  WITH lost AS (DELETE FROM outbox_dead WHERE stream_name = $1 AND epoch = $2 RETURNING id, stream, payload),
  revived AS (INSERT INTO outbox (stream, payload) SELECT stream, payload FROM lost ORDER BY id)
  UPDATE outbox SET due_at = now(), epoch = NULL, entry = NULL WHERE id = ANY(ARRAY(
    SELECT id FROM outbox WHERE stream_name = $1 AND epoch = $2
    ORDER BY entry LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED))
  RETURNING id`;

interface StreamEpoch {
  stream: Stream<unknown>;
  epoch: string;
}

const START = ['', ''];

/** Deletes the rows that every group has handled, and hands back to the relay those that Redis may have lost. */
@Injectable()
export class OutboxSweeper {
  /** The name and epoch that were swept last. */
  private swept = START;
  /** From a failure of Postgres to the end of the next full round. */
  private isAfterOutage = false;

  constructor(
    private readonly database: Database,
    private readonly redis: RedisService,
    private readonly streams: StreamService,
  ) {}

  /** Sweeps the rows of one epoch of one stream. Resolves to false when it has been through them all. */
  async sweepNext(): Promise<boolean> {
    if (!this.redis.state.isUp) return false;
    const previous = this.swept;
    const [next] = await this.database.query<StreamEpoch>(NEXT_EPOCH, previous).catch((error: unknown) => {
      this.isAfterOutage = true;
      this.swept = START;
      throw error;
    });
    // Moving on first keeps a stream that always fails from holding up the others.
    this.swept = next ? [next.stream.name, next.epoch] : START;
    if (!next) {
      this.isAfterOutage = false;
      return false;
    }

    const { epoch, settledUpTo, deadIds, groups } = await this.streams.status(next.stream);
    // An outage that outlasts a handler's attempts makes dead letters of events that have nothing wrong with them.
    if (this.isAfterOutage && epoch === next.epoch && deadIds.length > 0) {
      for (const { name } of groups) await this.streams.replayDeadLetters(next.stream, name);
    }
    const rows =
      epoch === next.epoch
        ? await this.database.query(DELETE_SETTLED, [...this.swept, settledUpTo, deadIds])
        : await this.database.query(SEND_AGAIN, this.swept);
    if (rows.length === BATCH_ROWS) this.swept = previous;
    return true;
  }
}
