import { isDeepStrictEqual } from 'node:util';
import type { EntityManager } from 'typeorm';
import type { Product } from './product.entity.js';

/** Selects whole products, variants included, in one snapshot. Follow it with a WHERE clause. */
export const SELECT_PRODUCTS = `
  SELECT id, serial, version, handle, title, description_html AS "descriptionHtml", vendor,
    status, tags, categories, images, options, updated_at AS "updatedAt", percent_off AS "percentOff",
    (SELECT json_agg(variant ORDER BY position) FROM (
      SELECT id, position, sku, options, price, compare_at_price AS "compareAtPrice", image, stock,
        allow_backorder AS "allowBackorder"
      FROM variants WHERE product_id = products.id
    ) AS variant) AS variants
  FROM products`;

export interface ProductRowChange {
  before: Product | undefined;
  after: Product;
}

/** Stores products and those of their variants that differ. New products are given their serial. */
export async function writeProductRows(manager: EntityManager, changes: ProductRowChange[]): Promise<void> {
  const rows = await manager.query<{ id: string; serial: number }[]>(
    `INSERT INTO products (id, version, handle, title, description_html, vendor, status, tags, categories,
       images, options, updated_at, percent_off)
     SELECT * FROM json_to_recordset($1) AS row (id uuid, version integer, handle text, title text,
       "descriptionHtml" text, vendor text, status text, tags text[], categories text[], images json,
       options json, "updatedAt" timestamptz, "percentOff" smallint)
     ON CONFLICT (id) DO UPDATE SET version = excluded.version, handle = excluded.handle,
       title = excluded.title, description_html = excluded.description_html, vendor = excluded.vendor,
       status = excluded.status, tags = excluded.tags, categories = excluded.categories,
       images = excluded.images, options = excluded.options, updated_at = excluded.updated_at,
       percent_off = excluded.percent_off
     RETURNING id, serial`,
    [JSON.stringify(changes.map(({ after: { variants: _variants, ...row } }) => row))],
  );
  await writeVariantRows(manager, changes);
  const serials = new Map(rows.map((row) => [row.id, row.serial]));
  for (const { after } of changes) after.serial = serials.get(after.id)!;
}

async function writeVariantRows(manager: EntityManager, changes: ProductRowChange[]): Promise<void> {
  const written: object[] = [];
  const removedIds: string[] = [];
  for (const { before, after } of changes) {
    const stored = new Map(before?.variants.map((variant) => [variant.id, variant]));
    for (const variant of after.variants) {
      if (!isDeepStrictEqual(variant, stored.get(variant.id)))
        written.push(Object.assign({ productId: after.id }, variant));
      stored.delete(variant.id);
    }
    removedIds.push(...stored.keys());
  }
  if (removedIds.length > 0) await manager.query('DELETE FROM variants WHERE id = ANY($1)', [removedIds]);
  if (written.length === 0) return;
  await manager.query(
    `INSERT INTO variants (id, product_id, position, sku, options, price, compare_at_price, image, stock,
       allow_backorder)
     SELECT * FROM json_to_recordset($1) AS row (id uuid, "productId" uuid, position integer, sku text,
       options json, price bigint, "compareAtPrice" bigint, image text, stock integer, "allowBackorder" boolean)
     ON CONFLICT (id) DO UPDATE SET position = excluded.position, sku = excluded.sku,
       options = excluded.options, price = excluded.price, compare_at_price = excluded.compare_at_price,
       image = excluded.image, stock = excluded.stock, allow_backorder = excluded.allow_backorder`,
    [JSON.stringify(written)],
  );
}
