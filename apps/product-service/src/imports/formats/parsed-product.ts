import type { ProductStatus } from '../../catalog/products/product-input.schemas.js';

// Throughout: `undefined` means the file has no such column, so a stored value is left alone;
// null (or an empty list) means the cell is there and empty.

export interface ParsedVariant {
  /** Option name to value. A missing option means any value. */
  options: Record<string, string>;
  /** In minor units, as is `compareAtPrice`. */
  price: number;
  compareAtPrice?: number | null;
  sku?: string | null;
  /** Null when stock is not counted. */
  stock?: number | null;
  /** True when the file has no stock column, but says that the variant can be bought. */
  backInStock?: boolean;
  allowBackorder?: boolean;
  image?: string | null;
}

/** What finds this product again in a later file. No two products of one file share one. */
export interface Identity {
  kind: 'handle' | 'id' | 'sku' | 'url' | 'title';
  /** For `title`, the position among equal titles, a colon and the title: `2:Blue Mug`. */
  value: string;
}

export interface ParsedProduct {
  /** Where the product's first row starts: 1-based, counted by LF. */
  line: number;
  identity: Identity;
  /** Its id and URL in the file, unique or not. */
  id?: string | null;
  url?: string | null;
  /** Whether a row that is or may be this product's was rejected, so that `variants` may lack some. */
  hasRejectedRows: boolean;
  title: string;
  handle?: string | null;
  /** The product's own SKU, which for a WooCommerce parent is none of its variants'. */
  sku?: string | null;
  /** Not sanitised. Empty when the cell is. */
  descriptionHtml?: string;
  vendor?: string | null;
  status?: ProductStatus;
  tags?: string[];
  /** Each is a path written as `Outerwear > Jackets`. */
  categories?: string[];
  images?: { url: string; alt: string | null }[];
  /** Never empty. */
  variants: ParsedVariant[];
}

export interface Rejection {
  line: number;
  reason: string;
}

/** A product or a rejected row, with the share of the file (0 to 1) read so far. */
export type CatalogEntry = ({ product: ParsedProduct } | { rejection: Rejection }) & {
  progress: number;
};

export interface ReadOptions {
  /** Field to column, for columns not known by name: `{ title: 'Nombre' }`. */
  map?: Record<string, string>;
  /** The decimals of the shop's currency. */
  currencyExponent: number;
  /** Decides which dated sale prices apply. */
  now: Date;
}

/** The file as a whole cannot be imported. The message names the cause and the fix. */
export class CatalogFileError extends Error {
  override readonly name = 'CatalogFileError';
}
