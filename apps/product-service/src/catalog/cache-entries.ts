import { isDeepStrictEqual } from 'node:util';
import { queryWords } from '@hotshelf/redis';
import type { Listing, ListingChange } from './listing/tables/listing-rows.js';
import { isStateTerm } from './listing/tables/terms.js';
import type { Product } from './products/product.entity.js';

// A cached list is tagged with what it depends on, as `lists:ASPECT:SCOPE`. The aspect is the side of a product that
// the list filters or sorts by. The scope is the products that it can hold: those of one term, those with a word or
// SKU that starts in one way, or all. So a new price for an Acme product drops `lists:price:vendor:Acme`, and leaves
// other vendors' lists cached, as well as Acme's by title.

/** What a cached list can depend on: which products are listed at all, or one side of their listings. */
export type Aspect = 'membership' | 'terms' | 'state' | 'price' | 'text';

const EVERY_LIST = 'lists';
const WHOLE_CATALOG = 'all';
/** Past this many tags, dropping every list that depends on the changed aspects is cheaper than naming them. */
const MAX_STALE_TAGS = 400;
/** Every hit checks its entry's tags, so a list of more terms than this depends on the whole catalog. */
const MAX_SCOPES = 4;
/** A search is scoped by this many of a word's first characters. */
const START_LENGTH = 3;

const ASPECT_VALUES: [Aspect, (listing: Listing) => unknown][] = [
  ['terms', ({ terms, categoryNames }) => [terms.filter((term) => !isStateTerm(term)), categoryNames]],
  ['state', ({ terms }) => terms.find(isStateTerm)],
  ['price', ({ minPrice }) => minPrice],
  ['text', ({ titleKey, words, skus }) => [titleKey, words, skus]],
];

export function productKey(handleOrId: string): string {
  return `product:${handleOrId}`;
}

export function cardKey(id: string): string {
  return `card:${id}`;
}

/** The tags of an answer that depends on these aspects of the products in any of these terms or scopes, or of all. */
export function listTags(aspects: Aspect[], terms: string[] = []): string[] {
  const scopes = terms.length === 0 || terms.length > MAX_SCOPES ? [WHOLE_CATALOG] : terms;
  return [
    ...new Set([EVERY_LIST, ...aspects.map(aspectTag)]),
    ...scopes.flatMap((scope) => aspects.map((aspect) => listTag(aspect, scope))),
  ];
}

/** Every product that `q` finds is in one of these scopes. There are none if its words are all too short. */
export function searchScopes(q = ''): string[] {
  const word = queryWords(q).find((candidate) => Array.from(candidate).length >= START_LENGTH);
  return word === undefined ? [] : [...new Set([word, q.toLowerCase()].map(startScope))];
}

/** The cache entries that these changes make wrong. */
export function staleEntries(
  products: { before?: Product; after?: Product }[],
  listings: ListingChange[],
): { keys: string[]; tags: string[] } {
  // Nobody knew a new product's id, so nothing can be cached under it.
  const keys = products.flatMap(({ before, after }) => [
    ...(before ? [productKey(before.handle), productKey(before.id), cardKey(before.id)] : []),
    ...(after ? [productKey(after.handle)] : []),
  ]);
  return { keys: [...new Set(keys)], tags: staleTags(listings) };
}

function staleTags(listings: ListingChange[]): string[] {
  const tags = new Set<string>();
  for (const change of listings) {
    const scopes = [WHOLE_CATALOG, ...scopesOf(change.before), ...scopesOf(change.after)];
    for (const aspect of changedAspects(change)) for (const scope of scopes) tags.add(listTag(aspect, scope));
    if (tags.size > MAX_STALE_TAGS) return [...new Set(listings.flatMap(changedAspects))].map(aspectTag);
  }
  return [...tags];
}

function scopesOf(listing: Listing | undefined): string[] {
  if (!listing) return [];
  const { terms, words, skus } = listing;
  return [...terms.filter((term) => !isStateTerm(term)), ...[...words, ...skus].map(startScope)];
}

function startScope(text: string): string {
  return `start:${Array.from(text).slice(0, START_LENGTH).join('')}`;
}

function changedAspects({ before, after }: ListingChange): Aspect[] {
  if (!before || !after) return ['membership'];
  return ASPECT_VALUES.filter(([, of]) => !isDeepStrictEqual(of(before), of(after))).map(
    ([aspect]) => aspect,
  );
}

/** Every list depends on membership. */
function aspectTag(aspect: Aspect): string {
  return aspect === 'membership' ? EVERY_LIST : `${EVERY_LIST}:${aspect}`;
}

function listTag(aspect: Aspect, scope: string): string {
  return `${EVERY_LIST}:${aspect}:${scope}`;
}
