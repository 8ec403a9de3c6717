import { isDeepStrictEqual } from 'node:util';
import { Outbox } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { staleEntries } from '../cache-entries.js';
import { listingOf, writeListings } from '../listing/tables/listing-rows.js';
import { applyDraft } from './apply-draft.js';
import { productsChanged } from './product-events.js';
import type { ProductDraft } from './product-input.schemas.js';
import { type ProductRowChange, SELECT_PRODUCTS, writeProductRows } from './product-rows.js';
import type { Product } from './product.entity.js';
import { claimHandles } from './unique-handles.js';

export interface ProductChange {
  /** From `lock`, in the same transaction. Left out for a new product. */
  before?: Product;
  /** From `productDraftSchema`, which checks the limits and sanitises the description. */
  after: ProductDraft;
}

export interface SavedProduct {
  product: Product;
  outcome: 'created' | 'updated' | 'unchanged';
}

/**
 * The percentage off each product, from 0 to 99, by its id and categories. It is asked inside the write's transaction,
 * after every other lock, when a product is new or changes its categories or status, and on `reprice`.
 */
export type DiscountRule = (manager: EntityManager, products: Product[]) => Promise<number[]>;

/**
 * The one way to change products. Inside `Database.transaction`, `lock` the stored ones and then `save`,
 * `reprice` or `remove` once: locks taken in that order cannot deadlock.
 */
@Injectable()
export class ProductWriter {
  private discountRule: DiscountRule = async (_manager, products) => products.map(() => 0);

  constructor(private readonly outbox: Outbox) {}

  /** Lets one feature decide the discounts. It must `reprice` the products for which its answer changes. */
  discountBy(rule: DiscountRule): void {
    this.discountRule = rule;
  }

  /** Those of the products that exist, in no set order. Nobody else can change them until the transaction ends. */
  async lock(manager: EntityManager, ids: string[]): Promise<Product[]> {
    if (ids.length === 0) return [];
    await manager.query('SELECT FROM products WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE', [ids]);
    // A statement of its own: one that waited for the lock would still see the variants as they were before.
    return manager.query<Product[]>(`${SELECT_PRODUCTS} WHERE id = ANY($1)`, [ids]);
  }

  /** Saves each change, which must be of a different product, and answers in the same order. */
  async save(manager: EntityManager, changes: ProductChange[]): Promise<SavedProduct[]> {
    const drafts = changes.map(({ before, after }) => ({ before, after: applyDraft(before, after) }));
    await claimHandles(
      manager,
      drafts
        .filter(({ before, after }) => after.handle !== before?.handle)
        .map(({ before, after }) => ({ product: after, current: before?.handle })),
    );
    await this.discount(manager, drafts.filter(mayChangeDiscount));
    await this.store(manager, drafts);
    return drafts.map(({ before, after }) => ({
      product: after,
      outcome: !before ? 'created' : after.version > before.version ? 'updated' : 'unchanged',
    }));
  }

  /** Brings the discounts of locked products up to date. */
  async reprice(manager: EntityManager, products: Product[]): Promise<void> {
    const drafts = products.map((before) => ({ before, after: Object.assign({}, before) }));
    await this.discount(manager, drafts);
    await this.store(manager, drafts);
  }

  /** Deletes locked products. */
  async remove(manager: EntityManager, products: Product[]): Promise<void> {
    if (products.length === 0) return;
    await manager.query('DELETE FROM products WHERE id = ANY($1)', [products.map(({ id }) => id)]);
    await this.propagate(
      manager,
      products.map((before) => ({ before })),
    );
  }

  private async discount(manager: EntityManager, drafts: ProductRowChange[]): Promise<void> {
    if (drafts.length === 0) return;
    const products = drafts.map(({ after }) => after);
    const percents = await this.discountRule(manager, products);
    products.forEach((product, index) => (product.percentOff = percents[index]!));
  }

  private async store(manager: EntityManager, drafts: ProductRowChange[]): Promise<void> {
    const changed = drafts.filter(({ before, after }) => !isDeepStrictEqual(before, after));
    if (changed.length === 0) return;
    const updatedAt = new Date();
    for (const { after } of changed) Object.assign(after, { version: after.version + 1, updatedAt });
    await writeProductRows(manager, changed);
    await this.propagate(manager, changed);
  }

  /** Every change ends here, to reach all that is derived from products. */
  private async propagate(
    manager: EntityManager,
    changes: { before?: Product; after?: Product }[],
  ): Promise<void> {
    const listings = changes.map(({ before, after }) => ({
      before: listingOf(before),
      after: listingOf(after),
    }));
    const moved = listings.filter(({ before, after }) => !isDeepStrictEqual(before, after));
    await writeListings(manager, moved);

    const products = changes.map(({ before, after }, index) => ({
      id: (after ?? before)!.id,
      version: after?.version ?? before!.version + 1,
      minPriceBefore: listings[index]!.before?.minPrice ?? null,
      minPrice: listings[index]!.after?.minPrice ?? null,
    }));
    await this.outbox.publish(
      manager,
      productsChanged,
      { products },
      { invalidate: staleEntries(changes, moved) },
    );
  }
}

function mayChangeDiscount({ before, after }: ProductRowChange): boolean {
  return before?.status !== after.status || !isDeepStrictEqual(before.categories, after.categories);
}
