import { seededRandom } from '../../test/support/seeded-random.mjs';
import { callShop, postgresPool } from './shop.js';

export interface ViewedProduct {
  id: string;
  handle: string;
  /** An aisle and a shelf in it. */
  categories: string[];
}

export interface StoredProduct extends ViewedProduct {
  variantId: string;
}

export interface View<Product = ViewedProduct> {
  product: Product;
  visitor: string;
  address: string;
}

/** A visitor id for each number. No two crowds share one. */
export function visitorId(number: number, crowd = 0): string {
  return `0000000${crowd}-0000-4000-8000-${String(number).padStart(12, '0')}`;
}

export async function firstProducts(count: number): Promise<StoredProduct[]> {
  const pool = postgresPool();
  const { rows } = await pool.query<Omit<StoredProduct, 'categories'> & { slug: string }>(
    `SELECT id, handle, lower(replace(replace(categories[1], ' > ', '/'), ' ', '-')) AS slug,
       (SELECT id FROM variants WHERE product_id = products.id LIMIT 1) AS "variantId"
     FROM products ORDER BY serial LIMIT $1`,
    [count],
  );
  await pool.end();
  return rows.map(({ slug, ...product }) => ({ ...product, categories: [slug.split('/')[0]!, slug] }));
}

/** A view by one of a crowd's visitors, who each have their own address. */
export function viewBy<Product>(number: number, product: Product, crowd = 0): View<Product> {
  const address = `10.${crowd * 16 + (number >> 16)}.${(number >> 8) & 255}.${number & 255}`;
  return { product, visitor: visitorId(number, crowd), address };
}

/** Endless views of up to 100,000 products, drawn by Zipf's law. */
export async function traffic(
  visitors: number,
  crowd = 0,
  seed = crowd + 1,
): Promise<() => View<StoredProduct>> {
  const products = await firstProducts(100_000);
  const random = seededRandom(seed);
  return () =>
    viewBy(Math.floor(random() * visitors), products[Math.floor(products.length ** random()) - 1]!, crowd);
}

export function postView({ product, visitor, address }: View): Promise<void> {
  return callShop(`/v1/products/${product.handle}/views`, {
    method: 'POST',
    headers: { 'x-visitor-id': visitor, 'x-forwarded-for': address },
  });
}

/** Calls `load` for each number below `count`, a few hundred at a time. */
export async function loadEach(count: number, load: (number: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  await Promise.all(
    Array.from({ length: 256 }, async () => {
      while (next < count) await load(next++);
    }),
  );
}
