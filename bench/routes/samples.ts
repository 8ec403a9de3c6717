import { currentShop, postgresPool } from '../shop/shop.js';

/** A product to make queries from, so that each word, vendor or tag is asked for as often as it occurs. */
export interface Sample {
  id: string;
  handle: string;
  serial: number;
  price: number;
  titleKey: string;
  words: string[];
  sku: string;
  vendor: string;
  tag: string;
  aisle: string;
  shelf: string;
}

/** Resolves to a function that gives a random one of the products that have tags. */
export async function sampler(random: () => number): Promise<() => Sample> {
  const [{ products }, pool] = [currentShop(), postgresPool()];
  const { rows } = await pool.query<Sample>(
    `SELECT products.id, handle, serial::int, min_price::int AS price, title_key AS "titleKey",
       string_to_array(title, ' ') AS words, skus[1] AS sku, vendor, tags[1] AS tag,
       split_part(terms[1], ':', 2) AS aisle, split_part(terms[2], ':', 2) AS shelf
     FROM products JOIN listings USING (serial) WHERE handle = ANY($1) AND tags <> '{}' ORDER BY handle`,
    [Array.from({ length: 2000 }, () => `product-${Math.floor(random() * products)}`)],
  );
  await pool.end();
  return () => rows[Math.floor(random() * rows.length)]!;
}
