import { queryWords } from '@hotshelf/redis';
import type { Aspect } from '../../cache-entries.js';
import type { Filter } from '../listing.schemas.js';
import { termMarks, wordMarks } from '../tables/bloom-marks.js';
import { stateTerm, term } from '../tables/terms.js';

/** Collects a statement's values, so that users' text never becomes part of its SQL. */
export class Parameters {
  readonly values: unknown[] = [];

  /** Returns the value's placeholder. */
  add(value: unknown): string {
    return `$${this.values.push(value)}`;
  }
}

/** SQL that is true or false of one row. */
export type Condition = (parameters: Parameters) => string;

/** One thing that a product must satisfy, in two forms: the rough one needs no fetch of the product's row. */
export interface Test {
  /** Of a row of `listings`. */
  exact: Condition;
  /** Of an index entry of `listing_terms`. True whenever `exact` is, and seldom otherwise. */
  rough: Condition;
}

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

/** Every group that the filter asks for, that of its states included. */
export function allGroups(filter: Filter): string[][] {
  return [...termGroups(filter), ...(filter.available || filter.onSale ? [stateTerms(filter)] : [])];
}

export function hasAnyTerm(terms: string[]): Test {
  return {
    exact: (parameters) => `terms && ${parameters.add(terms)}::text[]`,
    rough: (parameters) =>
      terms.map((each) => hasMarks('term_marks', termMarks([each]), parameters)).join(' OR '),
  };
}

/** These hold for a row of either table. */
export function priceConditions({ minPrice, maxPrice }: Filter): Condition[] {
  const conditions: Condition[] = [];
  if (minPrice !== undefined) conditions.push((parameters) => `min_price >= ${parameters.add(minPrice)}`);
  if (maxPrice !== undefined) conditions.push((parameters) => `min_price <= ${parameters.add(maxPrice)}`);
  return conditions;
}

export function textTests({ q }: Filter): Test[] {
  if (!q) return [];
  const [sku, starts] = [hasSku(q), hasWords(q, 'start')];
  return [
    {
      exact: (parameters) => `${sku.exact(parameters)} OR ${starts.exact(parameters)}`,
      rough: (parameters) => `${starts.rough(parameters)} OR ${sku.rough(parameters)}`,
    },
  ];
}

/** Divides the matches of `q`, best first: an exact SKU, whole words, the starts of words. */
export function relevanceTiers(q: string): Test[] {
  const tests = [hasSku(q), hasWords(q, 'whole'), hasWords(q, 'start')];
  return tests.map((test, tier) => ({
    exact: (parameters) => {
      const passes = test.exact(parameters);
      const failsBetterTiers = tests.slice(0, tier).map((better) => `NOT ${better.exact(parameters)}`);
      return [passes, ...failsBetterTiers].join(' AND ');
    },
    rough: test.rough,
  }));
}

/** Tests of one row of `listings`. */
export function filterConditions(filter: Filter): Condition[] {
  const tests = [...allGroups(filter).map(hasAnyTerm), ...textTests(filter)];
  return [...tests.map(({ exact }) => exact), ...priceConditions(filter)];
}

/** The sides of a listing that decide whether it passes the filter. */
export function filterAspects(filter: Filter): Aspect[] {
  const aspects: Aspect[] = ['membership'];
  if (termGroups(filter).length > 0) aspects.push('terms');
  if (filter.available || filter.onSale) aspects.push('state');
  if (priceConditions(filter).length > 0) aspects.push('price');
  if (filter.q) aspects.push('text');
  return aspects;
}

function hasSku(q: string): Test {
  const exact: Condition = (parameters) => `skus && ${parameters.add([q.toLowerCase()])}::text[]`;
  // SKUs have no marks, since one product may have thousands.
  return {
    exact,
    rough: (parameters) => `serial IN (SELECT serial FROM listings WHERE ${exact(parameters)})`,
  };
}

function hasWords(q: string, extent: 'whole' | 'start'): Test {
  const words = queryWords(q);
  if (words.length === 0) return { exact: () => 'false', rough: () => 'false' };
  const tsquery = words.map((word) => `'${word}'${extent === 'start' ? ':*' : ''}`).join(' & ');
  return {
    exact: (parameters) => `words @@ ${parameters.add(tsquery)}::tsquery`,
    rough: (parameters) => hasMarks('word_marks', wordMarks(words, extent), parameters),
  };
}

function hasMarks(column: string, marks: string, parameters: Parameters): string {
  const placeholder = parameters.add(marks);
  return `${column} & ${placeholder}::bigint = ${placeholder}`;
}
