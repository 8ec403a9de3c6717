import { Database } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { term } from '../catalog/listing/tables/terms.js';
import { ProductWriter } from '../catalog/products/product-writer.service.js';
import { runningDiscounts, waitForEarlierWrites } from './discounts.js';

const BATCH_SIZE = 500;

interface DueSale {
  id: string;
  productIds: string[] | null;
  category: string | null;
  isDeleted: boolean;
  reachedSerial: number;
}

const SELECT_SALES = `
  SELECT id, product_ids AS "productIds", category, is_deleted AS "isDeleted", reached_serial AS "reachedSerial"
  FROM sales`;

const NAMED_PRODUCTS = `
  SELECT id, serial FROM products WHERE id = ANY($1) AND serial > $2 ORDER BY serial LIMIT ${BATCH_SIZE}`;

// A draft or archived product shows no price, and is given its discount when its status changes.
const CATEGORY_PRODUCTS = `
  (SELECT id, serial FROM listing_terms WHERE term_hash = hashtextextended($1, 0) AND serial > $2
   ORDER BY serial LIMIT ${BATCH_SIZE})
  UNION ALL
  (SELECT id, serial FROM products WHERE status = 'unlisted' AND serial > $2 ORDER BY serial LIMIT ${BATCH_SIZE})
  ORDER BY serial LIMIT ${BATCH_SIZE}`;

/**
 * Walks the products of a sale that has started, ended or been deleted. It never applies or undoes that sale: it locks
 * products and then works out their discounts from all the running ones, so order and repeats do not matter.
 * Each batch commits with the walk's place, and any replica can do the next.
 */
@Injectable()
export class Repricer {
  constructor(
    private readonly database: Database,
    private readonly writer: ProductWriter,
  ) {
    writer.discountBy(runningDiscounts);
  }

  /** One batch, if any is due. The sale that is least far goes first, so a large one does not hold up a new one. */
  step(): Promise<boolean> {
    return this.advance('WHERE due_at <= now() ORDER BY reached_serial LIMIT 1 FOR UPDATE SKIP LOCKED');
  }

  /** Every remaining batch of a deleted sale. */
  async finish(id: string): Promise<void> {
    while (await this.advance('WHERE id = $1 FOR UPDATE', [id]));
  }

  private advance(choice: string, parameters: unknown[] = []): Promise<boolean> {
    return this.database.transaction(async (manager) => {
      const [sale] = await manager.query<DueSale[]>(`${SELECT_SALES} ${choice}`, parameters);
      if (sale) await this.repriceBatch(manager, sale);
      return sale !== undefined;
    });
  }

  private async repriceBatch(manager: EntityManager, sale: DueSale): Promise<void> {
    if (sale.reachedSerial === 0) await waitForEarlierWrites(manager);
    const batch = await manager.query<{ id: string; serial: number }[]>(
      sale.productIds ? NAMED_PRODUCTS : CATEGORY_PRODUCTS,
      [sale.productIds ?? term('category', sale.category!), sale.reachedSerial],
    );
    const ids = batch.map(({ id }) => id);
    await this.writer.reprice(manager, await this.writer.lock(manager, ids));

    if (batch.length === BATCH_SIZE) {
      await manager.query('UPDATE sales SET reached_serial = $2 WHERE id = $1', [
        sale.id,
        batch.at(-1)!.serial,
      ]);
    } else if (sale.isDeleted) {
      await manager.query('DELETE FROM sales WHERE id = $1', [sale.id]);
    } else {
      // A sale that has started is due again at its end, and one that has ended never.
      await manager.query(
        'UPDATE sales SET reached_serial = 0, due_at = nullif(ends_at, due_at) WHERE id = $1',
        [sale.id],
      );
    }
  }
}
