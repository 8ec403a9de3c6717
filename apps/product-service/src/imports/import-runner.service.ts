import { Database } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import { ShopService } from '../catalog/shop/shop.service.js';
import { BatchWriter } from './batch-writer.service.js';
import { CatalogFileError } from './formats/parsed-product.js';
import { ImportFiles } from './import-files.service.js';
import { ImportLedger, type OwedImport } from './import-ledger.service.js';
import { matchProducts } from './matching/match-products.js';
import { CatalogReader } from './reading/catalog-reader.js';

/** Ends an import that keeps failing, or keeps killing its worker, so that those behind it get their turn. */
const MAX_ATTEMPTS_WITHOUT_PROGRESS = 5;
/** After this many products the planner's statistics are too far off to wait for autovacuum. */
const ANALYZE_AFTER_WRITES = 1000;

@Injectable()
export class ImportRunner {
  constructor(
    private readonly shop: ShopService,
    private readonly database: Database,
    private readonly files: ImportFiles,
    private readonly ledger: ImportLedger,
    private readonly batches: BatchWriter,
  ) {}

  /** Takes an import from wherever it stopped to its end. If this throws, the import is still owed. */
  async run(owed: OwedImport, signal: AbortSignal): Promise<void> {
    if (owed.attemptsWithoutProgress > MAX_ATTEMPTS_WITHOUT_PROGRESS) {
      const error = `The import broke off ${MAX_ATTEMPTS_WITHOUT_PROGRESS} times at the same place. The service's log has the cause.`;
      return this.ledger.end(owed.id, error);
    }
    try {
      await this.importFile(owed, signal);
    } catch (error) {
      if (!(error instanceof CatalogFileError)) throw error;
      return this.ledger.end(owed.id, error.message);
    }
    await this.refreshStatistics(owed.id);
    await this.files.discardAbandoned();
    await this.ledger.end(owed.id);
  }

  private async importFile(owed: OwedImport, signal: AbortSignal): Promise<void> {
    const bytes = await this.files.load(owed.id, owed.sizeBytes);
    // The time of acceptance, so that a resumed import reads the same sale prices.
    const options = { map: owed.map, currencyExponent: this.shop.currencyExponent, now: owed.acceptedAt };
    const reader = new CatalogReader({ bytes, options, entriesDone: owed.entriesDone }, signal);
    try {
      if (owed.entriesDone === null) {
        await this.database.transaction(async (manager) => {
          await this.ledger.advance(manager, owed.id, null, 0);
          await matchProducts(manager, owed, reader.signatures());
        });
      }
      for await (const batch of reader.batches()) {
        await this.database.transaction(async (manager) => {
          await this.ledger.advance(manager, owed.id, batch.start, batch.end);
          const tally = await this.batches.write(manager, owed, batch);
          await this.ledger.record(manager, owed.id, tally, batch.progress);
        });
      }
    } finally {
      await reader.close();
    }
  }

  private async refreshStatistics(id: string): Promise<void> {
    const large = await this.database.query(
      'SELECT FROM imports WHERE id = $1 AND NOT dry_run AND created + updated >= $2',
      [id, ANALYZE_AFTER_WRITES],
    );
    if (large.length === 0) return;
    await this.database.query('ANALYZE (SKIP_LOCKED) products, variants, listings, listing_terms');
  }
}
