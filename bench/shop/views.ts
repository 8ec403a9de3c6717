import { seededRandom } from './catalog.js';
import { callShop, postgresPool } from './shop.js';

export interface ViewedProduct {
  id: string;
  handle: string;
  /** An aisle and a shelf in it. */
  categories: string[];
}

export interface View {
  product: ViewedProduct;
  visitor: string;
  address: string;
}

/** A visitor id for each number. No two crowds share one. */
export function visitorId(number: number, crowd = 0): string {
  return `0000000${crowd}-0000-4000-8000-${String(number).padStart(12, '0')}`;
}

export async function firstProducts(count: number): Promise<ViewedProduct[]> {
  const pool = postgresPool();
  const { rows } = await pool.query<{ id: string; handle: string; slug: string }>(
    `SELECT id, handle, lower(replace(replace(categories[1], ' > ', '/'), ' ', '-')) AS slug
     FROM products ORDER BY serial LIMIT $1`,
    [count],
  );
  await pool.end();
  return rows.map(({ id, handle, slug }) => ({ id, handle, categories: [slug.split('/')[0]!, slug] }));
}

/** A view by one of a crowd's visitors, who each have their own address. */
export function viewBy(number: number, product: ViewedProduct, crowd = 0): View {
  const address = `10.${crowd * 16 + (number >> 16)}.${(number >> 8) & 255}.${number & 255}`;
  return { product, visitor: visitorId(number, crowd), address };
}

/** Endless views of up to 100,000 products, drawn by Zipf's law. */
export async function traffic(visitors: number, crowd = 0): Promise<() => View> {
  const products = await firstProducts(100_000);
  const random = seededRandom(crowd + 1);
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
