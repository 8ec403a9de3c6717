import type { ReadOptions } from '../../../apps/product-service/src/imports/formats/parsed-product.js';
import { readCatalog } from '../../../apps/product-service/src/imports/formats/read-catalog.js';

/** Reads a whole file, given as its bytes, its text or its lines. */
export function read(file: Uint8Array | string | string[], options: Partial<ReadOptions> = {}) {
  const bytes = Buffer.from(Array.isArray(file) ? `${file.join('\n')}\n` : file);
  const now = new Date('2030-06-15T12:00:00Z');
  const entries = [...readCatalog(bytes, { currencyExponent: 2, now, ...options })];
  const products = entries.flatMap((entry) => ('product' in entry ? [entry.product] : []));
  const rejected = entries.flatMap((entry) => ('rejection' in entry ? [entry.rejection] : []));
  const variants = products.flatMap((product) => product.variants);
  return {
    entries,
    products,
    variants,
    titles: products.map((product) => product.title),
    statuses: products.map((product) => product.status),
    prices: variants.map((variant) => variant.price),
    rejectedLines: rejected.map(({ line }) => line),
    reasons: rejected.map(({ reason }) => reason),
  };
}
