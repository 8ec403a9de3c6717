import type { IdentityKeys } from './identities.js';
import type { ParsedProduct, ParsedVariant } from './parsed-product.js';
import type { Prices } from './price.js';
import type { Row } from './row.js';

export interface Pricing {
  prices: Prices;
  now: Date;
}

/** How a format spreads products over rows: one head row each, and rows that belong to it. */
export interface Layout {
  /** The names by which other rows can belong to this one. */
  names(row: Row): string[];
  /** The name of the head that this row belongs to, unless it is that head itself. */
  owner(row: Row): string | undefined;
  /** Why a row that found no head cannot be a product itself, if it cannot. */
  orphanReason(row: Row): string | undefined;
  identityKeys(head: Row): IdentityKeys;
  product(head: Row, rows: Row[]): Omit<ParsedProduct, 'line' | 'identity' | 'variants' | 'hasRejectedRows'>;
  /** The variant that one of a product's rows adds, if any. */
  variant(row: Row, head: Row, pricing: Pricing): ParsedVariant | undefined;
}
