import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { type ProductChange, ProductWriter } from '../catalog/products/product-writer.service.js';
import type { OwedImport, Tally } from './import-ledger.service.js';
import { rememberSignatures, type Signature } from './matching/signatures.js';
import { matchesBetween } from './matching/match-products.js';
import { matchVariants } from './matching/match-variants.js';
import type { Batch } from './reading/messages.js';

const DISPUTED =
  'An earlier import gave this id to a product with another title and no SKU in common. If this file is from ' +
  'another supplier, name the supplier as its `source`. If the product was renamed, rename it in the shop first.';

@Injectable()
export class BatchWriter {
  constructor(private readonly products: ProductWriter) {}

  /** Saves a batch's products. A dry run does the very same and then undoes it, so its counts cannot differ. */
  async write(manager: EntityManager, owed: OwedImport, batch: Batch): Promise<Tally> {
    if (owed.dryRun) await manager.query('SAVEPOINT dry_run');
    const tally = await this.save(manager, owed, batch);
    if (owed.dryRun) await manager.query('ROLLBACK TO SAVEPOINT dry_run');
    return tally;
  }

  private async save(manager: EntityManager, owed: OwedImport, batch: Batch): Promise<Tally> {
    const matches = await matchesBetween(manager, owed.id, batch.start, batch.end);
    const ids = [...matches.values()].map(({ productId }) => productId);
    const stored = new Map((await this.products.lock(manager, ids)).map((product) => [product.id, product]));

    const rejected = [...batch.rejected];
    const changes: (ProductChange & { signature: Signature })[] = [];
    for (const { line, signature, draft, hasRejectedRows } of batch.rows) {
      const match = matches.get(signature.position);
      const before = match && stored.get(match.productId);
      if (!before) {
        changes.push({ signature, after: draft });
      } else if (match.disputed && before.title !== draft.title) {
        rejected.push({ line, reason: DISPUTED });
      } else {
        const matched = matchVariants(draft.variants, before.variants, hasRejectedRows);
        if ('reason' in matched) rejected.push({ line, reason: matched.reason });
        else changes.push({ signature, before, after: { ...draft, variants: matched } });
      }
    }

    const saved = await this.products.save(manager, changes);
    await rememberSignatures(
      manager,
      owed.source,
      saved.map(({ product }, index) => ({ ...changes[index]!.signature, productId: product.id })),
    );
    return {
      products: saved.length,
      variants: saved.reduce((sum, { product }) => sum + product.variants.length, 0),
      created: saved.filter(({ outcome }) => outcome === 'created').length,
      updated: saved.filter(({ outcome }) => outcome === 'updated').length,
      rejected,
    };
  }
}
