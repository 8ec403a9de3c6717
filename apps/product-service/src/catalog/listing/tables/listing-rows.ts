import { foldText, indexWords } from '@hotshelf/redis';
import type { EntityManager } from 'typeorm';
import { discountedVariants, offerOf } from '../../products/offer.js';
import type { Product } from '../../products/product.entity.js';
import { categoriesWithAncestors } from '../../products/slugs.js';
import { termMarks, wordMarks } from './bloom-marks.js';
import { writeTermCounts } from './term-counts.js';
import { stateTerm, term } from './terms.js';

/** Titles are ordered by this many characters, which keeps index entries and cursors small. */
const TITLE_KEY_LENGTH = 200;

/** All that decides which lists hold a product, and where. */
export interface Listing {
  serial: number;
  id: string;
  minPrice: number;
  titleKey: string;
  /** Category terms come first, in step with `categoryNames`. */
  terms: string[];
  categoryNames: string[];
  skus: string[];
  words: string[];
}

export interface ListingChange {
  before: Listing | undefined;
  after: Listing | undefined;
}

/** Only an active product has a listing. */
export function listingOf(product: Product | undefined): Listing | undefined {
  if (product?.status !== 'active') return undefined;
  const { minPrice, available, compareAtPrice } = offerOf(discountedVariants(product));
  const categories = categoriesWithAncestors(product.categories);
  return {
    serial: product.serial,
    id: product.id,
    minPrice,
    titleKey: foldText(product.title)
      .slice(0, TITLE_KEY_LENGTH)
      .replace(/\p{Surrogate}$/u, ''),
    terms: [
      ...[...categories.keys()].map((slug) => term('category', slug)),
      ...product.tags.map((tag) => term('tag', tag)),
      ...(product.vendor === null ? [] : [term('vendor', product.vendor)]),
      stateTerm(available, compareAtPrice !== null),
    ],
    categoryNames: [...categories.values()],
    skus: [...new Set(product.variants.flatMap(({ sku }) => sku?.toLowerCase() ?? []))],
    words: indexWords(`${product.title} ${product.vendor ?? ''}`),
  };
}

export async function writeListings(manager: EntityManager, changes: ListingChange[]): Promise<void> {
  await writeTermCounts(manager, changes);
  const removedSerials = changes.flatMap(({ before }) => before?.serial ?? []);
  if (removedSerials.length > 0) {
    // Going by ctid keeps this one index probe per term, whatever the planner believes of the table's size.
    await manager.query(
      `WITH removed AS (DELETE FROM listings WHERE serial = ANY($1) RETURNING serial, terms)
       DELETE FROM listing_terms WHERE ctid = ANY(ARRAY(
         SELECT (SELECT ctid FROM listing_terms
                 WHERE term_hash = hashtextextended(term, 0) AND serial = removed.serial)
         FROM removed, unnest(terms) AS term))`,
      [removedSerials],
    );
  }
  const added = changes.flatMap(({ after }) =>
    after ? { ...after, termMarks: termMarks(after.terms), wordMarks: wordMarks(after.words, 'whole') } : [],
  );
  if (added.length === 0) return;
  // array_to_tsvector takes the words as they are: Postgres's parser and locale play no part.
  await manager.query(
    `WITH added AS (
       SELECT * FROM json_to_recordset($1) AS row (serial bigint, id uuid, "minPrice" bigint, "titleKey" text,
         terms text[], "categoryNames" text[], skus text[], words text[], "termMarks" bigint, "wordMarks" bigint)
     ), listed AS (
       INSERT INTO listings (serial, id, min_price, title_key, terms, category_names, skus, words)
       SELECT serial, id, "minPrice", "titleKey", terms, "categoryNames", skus, array_to_tsvector(words) FROM added)
     INSERT INTO listing_terms (term_hash, serial, min_price, term_marks, word_marks, id, title_key)
     SELECT hashtextextended(term, 0), serial, "minPrice", "termMarks", "wordMarks", id, "titleKey"
     FROM added, unnest(terms) AS term ORDER BY 1, 2`,
    [JSON.stringify(added)],
  );
}
