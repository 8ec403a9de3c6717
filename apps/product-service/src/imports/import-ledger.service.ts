import { Database } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import { DataSource, type EntityManager } from 'typeorm';
import type { Rejection } from './formats/parsed-product.js';
import { MAX_LISTED_REJECTIONS } from './imports.schemas.js';

const OWED = `status IN ('queued', 'running')`;
const LOCK = `hashtext('imports')`;
const MAX_REASON_LENGTH = 2000;

export interface OwedImport {
  id: string;
  acceptedAt: Date;
  /** Empty when the caller named none. */
  source: string;
  dryRun: boolean;
  map: Record<string, string>;
  sizeBytes: number;
  /** Null until the file's products have been matched with stored ones. */
  entriesDone: number | null;
  attemptsWithoutProgress: number;
}

/** What one batch adds to its import's report. */
export interface Tally {
  products: number;
  variants: number;
  created: number;
  updated: number;
  rejected: Rejection[];
}

/** The record of which imports are owed, and how far each has got. */
@Injectable()
export class ImportLedger {
  constructor(
    private readonly database: Database,
    private readonly dataSource: DataSource,
  ) {}

  /** Does the work unless another replica is importing. The lock ends with its connection, so with its process. */
  async exclusively(work: () => Promise<void>): Promise<void> {
    const session = this.dataSource.createQueryRunner();
    try {
      const [lock] = await session.manager.query<{ held: boolean }[]>(
        `SELECT pg_try_advisory_lock(${LOCK}) AS held`,
      );
      if (lock?.held) await work().finally(() => session.query(`SELECT pg_advisory_unlock(${LOCK})`));
    } finally {
      await session.release();
    }
  }

  async anyOwed(): Promise<boolean> {
    return (await this.database.query(`SELECT FROM imports WHERE ${OWED} LIMIT 1`)).length > 0;
  }

  /** An interrupted import comes first, then the oldest. */
  async startNext(): Promise<OwedImport | undefined> {
    const [started] = await this.database.query<OwedImport>(
      `WITH started AS (
         UPDATE imports SET status = 'running', attempts_without_progress = attempts_without_progress + 1
         WHERE ${OWED} AND id = (SELECT id FROM imports WHERE ${OWED} ORDER BY status = 'queued', accepted_at LIMIT 1)
         RETURNING *
       )
       SELECT id, accepted_at AS "acceptedAt", source, dry_run AS "dryRun", column_map AS map,
         size_bytes AS "sizeBytes", entries_done AS "entriesDone",
         attempts_without_progress AS "attemptsWithoutProgress"
       FROM started`,
    );
    return started;
  }

  /**
   * Moves the point to resume from, in the transaction that does the work. A worker that has lost its lock
   * unawares finds the point moved by its successor, so no entry is imported twice.
   */
  async advance(manager: EntityManager, id: string, from: number | null, to: number): Promise<void> {
    const [, affected] = await manager.query<[unknown, number]>(
      `UPDATE imports SET entries_done = $3, attempts_without_progress = 0
       WHERE id = $1 AND status = 'running' AND entries_done IS NOT DISTINCT FROM $2`,
      [id, from, to],
    );
    if (affected === 0) throw new Error(`Another worker has taken over import ${id}.`);
  }

  async record(manager: EntityManager, id: string, tally: Tally, progress: number): Promise<void> {
    const { products, variants, created, updated, rejected } = tally;
    await manager.query(
      `WITH listed AS (
         INSERT INTO import_rejections SELECT $1::uuid, * FROM unnest($2::integer[], $3::text[])
         LIMIT (SELECT greatest(${MAX_LISTED_REJECTIONS} - rejected_total, 0) FROM imports WHERE id = $1)
       )
       UPDATE imports SET rejected_total = rejected_total + cardinality($2), products = products + $4,
         variants = variants + $5, created = created + $6, updated = updated + $7, progress = $8
       WHERE id = $1`,
      [
        id,
        rejected.map(({ line }) => line),
        rejected.map(({ reason }) => storable(reason)),
        products,
        variants,
        created,
        updated,
        progress,
      ],
    );
  }

  /** Ends an import, as failed if given an error, and deletes its file and month-old reports. */
  async end(id: string, error?: string): Promise<void> {
    await this.database.query(
      `WITH file AS (DELETE FROM import_chunks WHERE import_id = $1),
         matches AS (DELETE FROM import_matches WHERE import_id = $1),
         old AS (DELETE FROM imports WHERE NOT ${OWED} AND accepted_at < now() - interval '30 days')
       UPDATE imports SET status = $2, error = $3, progress = CASE $2 WHEN 'succeeded' THEN 1 ELSE progress END
       WHERE id = $1 AND status = 'running'`,
      error === undefined ? [id, 'succeeded', null] : [id, 'failed', storable(error)],
    );
  }
}

/** Reasons quote the file, which may hold anything. */
function storable(reason: string): string {
  return reason.slice(0, MAX_REASON_LENGTH).replaceAll('\0', '\uFFFD');
}
