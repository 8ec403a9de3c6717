import type { EntityManager } from 'typeorm';
import type { Product } from '../catalog/products/product.entity.js';
import { categoriesWithAncestors } from '../catalog/products/slugs.js';

/** Shared by every transaction that has read the running sales. */
const READERS = `hashtext('sales:readers')`;

// Not now(), which is when the transaction began: it may have waited for a lock since before the sale ended.
const SELECT_RUNNING = `
  SELECT product_id AS "productId", category, max(percent_off) AS "percentOff"
  FROM sales LEFT JOIN unnest(product_ids) AS product_id ON true
  WHERE starts_at <= statement_timestamp() AND statement_timestamp() < ends_at AND NOT is_deleted
    AND (category IS NOT NULL OR product_id = ANY($1))
  GROUP BY product_id, category`;

/** The deepest cut that the running sales give each product. */
export async function runningDiscounts(manager: EntityManager, products: Product[]): Promise<number[]> {
  await manager.query(`SELECT pg_advisory_xact_lock_shared(${READERS})`);
  const cuts = await manager.query<
    { productId: string | null; category: string | null; percentOff: number }[]
  >(SELECT_RUNNING, [products.map(({ id }) => id)]);
  if (cuts.length === 0) return products.map(() => 0);
  const byProduct = new Map(cuts.map((cut) => [cut.productId, cut.percentOff]));
  const byCategory = new Map(cuts.map((cut) => [cut.category, cut.percentOff]));
  return products.map(({ id, categories }) =>
    Math.max(
      byProduct.get(id) ?? 0,
      ...[...categoriesWithAncestors(categories).keys()].map((slug) => byCategory.get(slug) ?? 0),
    ),
  );
}

/**
 * A write that read the sales just before one started or ended may be adding a product that nobody else can see yet.
 * Once this resolves, such writes have ended, and later ones find the right discount by themselves.
 */
export async function waitForEarlierWrites(manager: EntityManager): Promise<void> {
  await manager.query('SAVEPOINT waiting');
  await manager.query(`SELECT pg_advisory_xact_lock(${READERS})`);
  await manager.query('ROLLBACK TO SAVEPOINT waiting');
}
