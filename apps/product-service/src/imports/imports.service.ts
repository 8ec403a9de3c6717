import { randomUUID } from 'node:crypto';
import { Database, Idempotency, Problem } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import { ImportFiles } from './import-files.service.js';
import { ImportProcessor } from './import.processor.js';
import { type AcceptedImport, columnMap, type ImportQuery, type ImportReport } from './imports.schemas.js';

@Injectable()
export class ImportsService {
  constructor(
    private readonly database: Database,
    private readonly idempotency: Idempotency,
    private readonly files: ImportFiles,
    private readonly processor: ImportProcessor,
  ) {}

  /** Once this returns, the import is owed: it is on record in Postgres, whatever becomes of Redis. */
  async accept(
    file: AsyncIterable<Buffer>,
    query: ImportQuery,
    idempotencyKey: string | undefined,
  ): Promise<AcceptedImport> {
    const id = randomUUID();
    const options = [query.source ?? '', query.dryRun ?? false, JSON.stringify(columnMap(query))];
    try {
      const { sizeBytes, sha256 } = await this.files.store(id, file);
      const fingerprint = [sha256, options];
      const accepted = await this.idempotency.once(
        { scope: 'imports', key: idempotencyKey, fingerprint },
        async (manager) => {
          await manager.query(
            'INSERT INTO imports (id, size_bytes, source, dry_run, column_map) VALUES ($1, $2, $3, $4, $5)',
            [id, sizeBytes, ...options],
          );
          return { id };
        },
      );
      this.processor.wakeWorker();
      return accepted;
    } finally {
      await this.files.discardUnaccepted(id);
    }
  }

  async report(id: string): Promise<ImportReport> {
    const [report] = await this.database.query<ImportReport>(
      `SELECT id, status, dry_run AS "dryRun", progress, products, variants, created, updated,
         (SELECT coalesce(json_agg(json_build_object('line', line, 'reason', reason) ORDER BY line), '[]')
          FROM import_rejections WHERE import_id = id AND status IN ('succeeded', 'failed')) AS rejected,
         rejected_total AS "rejectedTotal", error
       FROM imports WHERE id = $1`,
      [id],
    );
    if (!report) throw new Problem(404, 'import_not_found', `There is no import with the id ${id}.`);
    return report;
  }
}
