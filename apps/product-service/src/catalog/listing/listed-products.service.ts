import { Database } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import type { ChangedProduct } from '../products/product-events.js';
import { term } from './tables/terms.js';

const SCAN_ROWS = 2000;

// The listing is a subquery, so that each row is one index probe whatever the planner believes after an import.
const SELECT_ROWS = `
  SELECT serial, id, version, (
    SELECT json_build_object(
      'minPrice', min_price,
      'categories', ARRAY(
        SELECT substr(term, ${term('category', '').length + 1})
        FROM unnest(terms[:cardinality(category_names)]) AS term),
      'text', title || ' ' || coalesce(vendor, ''))
    FROM listings WHERE listings.serial = products.serial) AS listing
  FROM products`;

export interface ListedProduct {
  id: string;
  version: number;
  /** Null when the storefront does not list the product, or it was deleted. */
  listing: {
    minPrice: number;
    /** Slugs, ancestors included. */
    categories: string[];
    /** The title and the vendor, as `q` searches them. */
    text: string;
  } | null;
}

type Row = ListedProduct & { serial: number };

/** What an index of products reads from Postgres: the `changed`, `scan` and `count` of its definition. */
@Injectable()
export class ListedProducts {
  constructor(private readonly database: Database) {}

  /** The products that an event names, as they are now. */
  async changed({ products }: { products: ChangedProduct[] }): Promise<ListedProduct[]> {
    const rows = await this.database.query<Row>(`${SELECT_ROWS} WHERE id = ANY($1)`, [
      products.map(({ id }) => id),
    ]);
    const stored = new Map(rows.map((row) => [row.id, row]));
    return products.map(({ id, version }) => stored.get(id) ?? { id, version, listing: null });
  }

  /** Every listed product, in batches. */
  async *scan(): AsyncIterable<ListedProduct[]> {
    const batches = this.database.scan<Row>(
      `${SELECT_ROWS} WHERE serial > $1 ORDER BY serial LIMIT ${SCAN_ROWS}`,
      { key: 'serial', after: 0 },
    );
    for await (const rows of batches) yield rows.filter(({ listing }) => listing !== null);
  }

  count(): Promise<number> {
    return this.database.count('SELECT count(*) FROM listings');
  }
}
