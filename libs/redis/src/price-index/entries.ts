import { HotshelfError, requireId, requireInteger } from '../core/errors.js';
import { keyPart } from '../core/keys.js';
import type { PriceBand, PriceChange, PricedItem } from './price-index.types.js';

// An entry is `category|`, the price in hexadecimal of one width, and the id. Byte order is then the order of
// (category, price, id), so a band or a cursor is one range, and no price ever passes through a float.
export const PRICE_WIDTH = 14;
const MAX_CATEGORIES = 1500;

/** Bounds as `ZRANGE ... BYLEX` takes them. */
export interface EntryRange {
  low: string;
  high: string;
}

/** An item's price and the prefix of each of its entries. Empty for a removal. */
export function placementOf({ id, price, categories = [] }: PriceChange): string {
  if (price === null) return '';
  const distinct = [...new Set(categories)];
  if (distinct.length > MAX_CATEGORIES) {
    throw new HotshelfError(
      'INVALID_OPTION',
      `An item may be in at most ${MAX_CATEGORIES} categories; ${id} is in ${distinct.length}.`,
    );
  }
  return digits(requireInteger('price', price, 0)) + [undefined, ...distinct].map(prefixOf).join('');
}

export function bandRange({
  category,
  minPrice = 0,
  maxPrice = Number.MAX_SAFE_INTEGER,
}: PriceBand): EntryRange {
  const prefix = prefixOf(category);
  return {
    low: `[${prefix}${digits(requireInteger('minPrice', minPrice, 0))}`,
    high: `(${prefix}${digits(requireInteger('maxPrice', maxPrice, 0) + 1)}`,
  };
}

/** What is left of a band past a cursor. A cursor from before the band's start does not widen it. */
export function rangeAfter(band: PriceBand, { id, price }: PricedItem, descending: boolean): EntryRange {
  const range = bandRange(band);
  const bound = `(${prefixOf(band.category)}${digits(requireInteger('after.price', price, 0))}${requireItemId(id)}`;
  if (descending) return price > (band.maxPrice ?? Infinity) ? range : { ...range, high: bound };
  return price < (band.minPrice ?? 0) ? range : { ...range, low: bound };
}

export function itemOf(entry: string): PricedItem {
  const priceAt = entry.indexOf('|') + 1;
  const idAt = priceAt + PRICE_WIDTH;
  return { id: entry.slice(idAt), price: Number.parseInt(entry.slice(priceAt, idAt), 16) };
}

/** NUL separates the entries of a reply. */
export function requireItemId(id: string): string {
  if (!requireId('id', id).includes('\0')) return id;
  throw new HotshelfError('INVALID_OPTION', `id must not contain NUL, as ${JSON.stringify(id)} does.`);
}

function prefixOf(category: string | undefined): string {
  return category === undefined ? '|' : `${keyPart(category)}|`;
}

function digits(price: number): string {
  return price.toString(16).padStart(PRICE_WIDTH, '0');
}
