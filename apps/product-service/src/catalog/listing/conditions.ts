import { queryWords } from '@hotshelf/redis';
import type { Aspect } from '../cache-entries.js';
import type { Filter } from './listing.schemas.js';
import { stateTerm, term } from './terms.js';

/** Collects a statement's values, so that users' text never becomes part of its SQL. */
export class Parameters {
  readonly values: unknown[] = [];

  /** Returns the value's placeholder. */
  add(value: unknown): string {
    return `$${this.values.push(value)}`;
  }
}

/** A test of one row of `listings`. */
export type Condition = (parameters: Parameters) => string;

export function allOf(conditions: Condition[], parameters: Parameters): string {
  return conditions.map((condition) => `(${condition(parameters)})`).join(' AND ') || 'true';
}

/** One group for each of vendor, category and tag that is filtered by. A product needs a term of each. */
export function termGroups(filter: Filter): string[][] {
  return (['vendor', 'category', 'tag'] as const)
    .map((kind) => (filter[kind] ?? []).map((value) => term(kind, value)))
    .filter((terms) => terms.length > 0);
}

export function stateTerms({ available = [true, false], onSale = [true, false] }: Filter): string[] {
  return available.flatMap((isAvailable) => onSale.map((isOnSale) => stateTerm(isAvailable, isOnSale)));
}

export function hasAnyTerm(terms: string[]): Condition {
  return (parameters) => `terms && ${parameters.add(terms)}::text[]`;
}

export function stateConditions(filter: Filter): Condition[] {
  return filter.available || filter.onSale ? [hasAnyTerm(stateTerms(filter))] : [];
}

export function priceConditions({ minPrice, maxPrice }: Filter): Condition[] {
  const conditions: Condition[] = [];
  if (minPrice !== undefined) conditions.push((parameters) => `min_price >= ${parameters.add(minPrice)}`);
  if (maxPrice !== undefined) conditions.push((parameters) => `min_price <= ${parameters.add(maxPrice)}`);
  return conditions;
}

export function textConditions({ q }: Filter): Condition[] {
  return q ? [(parameters) => `${hasSku(q, parameters)} OR ${hasWords(q, ':*', parameters)}`] : [];
}

/** Divides the matches of `q`, best first: an exact SKU, whole words, the starts of words. */
export function relevanceTiers(q: string): Condition[] {
  return [
    (parameters) => hasSku(q, parameters),
    (parameters) => `${hasWords(q, '', parameters)} AND NOT ${hasSku(q, parameters)}`,
    (parameters) =>
      `${hasWords(q, ':*', parameters)} AND NOT ${hasWords(q, '', parameters)} AND NOT ${hasSku(q, parameters)}`,
  ];
}

export function filterConditions(filter: Filter): Condition[] {
  return [
    ...termGroups(filter).map(hasAnyTerm),
    ...stateConditions(filter),
    ...priceConditions(filter),
    ...textConditions(filter),
  ];
}

/** The sides of a listing that decide whether it passes the filter. */
export function filterAspects(filter: Filter): Aspect[] {
  const aspects: Aspect[] = ['membership'];
  if (termGroups(filter).length > 0) aspects.push('terms');
  if (stateConditions(filter).length > 0) aspects.push('state');
  if (priceConditions(filter).length > 0) aspects.push('price');
  if (filter.q) aspects.push('text');
  return aspects;
}

function hasSku(q: string, parameters: Parameters): string {
  return `skus && ${parameters.add([q.toLowerCase()])}::text[]`;
}

function hasWords(q: string, suffix: '' | ':*', parameters: Parameters): string {
  const words = queryWords(q).map((word) => `'${word}'${suffix}`);
  return words.length === 0 ? 'false' : `words @@ ${parameters.add(words.join(' & '))}::tsquery`;
}
