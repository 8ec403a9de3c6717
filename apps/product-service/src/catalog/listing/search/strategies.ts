import type { EntityManager } from 'typeorm';
import { allOf, type Condition, hasAnyTerm, Parameters, stateTerms, type Test } from './conditions.js';
import type { Position, Sort } from '../cursor.js';

// Three strategies for finding a page. Each gives up, with undefined, once it has read its share.

/** Reading this many index entries takes about as long as fetching one product. */
const STEPS_PER_FETCH = 12;
const EVERY_STATE = stateTerms({});

const ORDERS: Record<Sort, { columns: string[]; descending: boolean }> = {
  newest: { columns: ['serial'], descending: true },
  relevance: { columns: ['serial'], descending: true },
  price: { columns: ['min_price', 'id'], descending: false },
  '-price': { columns: ['min_price', 'id'], descending: true },
  title: { columns: ['title_key', 'id'], descending: false },
};

/** The first `count` products past `after` that have a term of `group`, pass `tests` and are within `prices`. */
export interface Search {
  /** Undefined for the whole catalog. */
  group: string[] | undefined;
  tests: Test[];
  prices: Condition[];
  sort: Sort;
  after: Position | undefined;
  count: number;
}

export interface Match {
  productId: string;
  position: Position;
}

export type Strategy = (
  manager: EntityManager,
  search: Search,
  fetches: number,
) => Promise<Match[] | undefined>;

export function isByPrice(sort: Sort): boolean {
  return sort === 'price' || sort === '-price';
}

/** Reads the group's products in order off an index, and fetches only those whose entry passes the rough tests. */
export const walk: Strategy = async (manager, search, fetches) => {
  const { tests, prices, sort, count } = search;
  const mayMiss = tests.length > 0 || (prices.length > 0 && !isByPrice(sort));
  const end = mayMiss ? await positionAfter(manager, search, fetches * STEPS_PER_FETCH) : undefined;

  const parameters = new Parameters();
  const { columns, orderBy } = orderSql(sort);
  const mayPass = [
    ...beyond(sort, search.after),
    ...upTo(sort, end),
    ...prices,
    ...tests.map(({ rough }) => rough),
  ];
  const entries = eachTerm(search, parameters, {
    select: [...new Set([...ORDERS[sort].columns, 'serial'])].join(),
    where: mayPass,
    order: orderBy,
  });
  const exactTests = tests.map(({ exact }) => exact);
  // "IS TRUE" hides the tests from other indexes, so that each fetch is one probe of the primary key.
  const matches = await manager.query<Match[]>(
    `SELECT "productId", json_build_array(${columns}) AS position
     FROM (SELECT DISTINCT ON (${columns}) * FROM ${entries} ORDER BY ${orderBy}) AS walked, LATERAL (
       SELECT id AS "productId" FROM listings
       WHERE serial = walked.serial AND (${allOf(exactTests, parameters)}) IS TRUE LIMIT 1
     ) AS fetched
     ORDER BY ${orderBy} LIMIT ${count}`,
    parameters.values,
  );
  return end && matches.length < count ? undefined : matches;
};

/** How far a walk gets in at most this many steps. Undefined if it gets to the end. */
async function positionAfter(
  manager: EntityManager,
  search: Search,
  steps: number,
): Promise<Position | undefined> {
  const { group = EVERY_STATE, sort, prices } = search;
  const parameters = new Parameters();
  const { columns, orderBy } = orderSql(sort);
  const entries = eachTerm(search, parameters, {
    select: columns,
    where: [...beyond(sort, search.after), ...(isByPrice(sort) ? prices : [])],
    order: `${orderBy} OFFSET ${Math.ceil(steps / group.length)} LIMIT 1`,
  });
  const [nearest] = await manager.query<{ position: Position }[]>(
    `SELECT json_build_array(${columns}) AS position FROM ${entries} ORDER BY ${orderBy} LIMIT 1`,
    parameters.values,
  );
  return nearest?.position;
}

/** Fetches the products that have the terms and words, which the index of `listings` intersects, and sorts them. */
export const collectByContent: Strategy = (manager, search, fetches) =>
  collect(
    manager,
    search,
    fetches,
    (parameters) => `listings WHERE ${allOf(contentConditions(search), parameters)}`,
  );

/** Fetches the group's products that are within the prices and pass the rough tests, and sorts them. */
export const collectByPrice: Strategy = (manager, search, fetches) =>
  collect(manager, search, fetches, (parameters) => {
    const where = [...search.prices, ...search.tests.map(({ rough }) => rough)];
    const entries = eachTerm(search, parameters, { select: 'serial AS priced', where, order: 'min_price' });
    return `${entries}, LATERAL (SELECT * FROM listings WHERE serial = priced LIMIT 1) AS listing`;
  });

async function collect(
  manager: EntityManager,
  search: Search,
  fetches: number,
  source: (parameters: Parameters) => string,
): Promise<Match[] | undefined> {
  const parameters = new Parameters();
  const { columns, orderBy } = orderSql(search.sort);
  const passes = allOf(
    [...contentConditions(search), ...search.prices, ...beyond(search.sort, search.after)],
    parameters,
  );
  const [found] = await manager.query<{ matches: Match[] }[]>(
    `WITH fetched AS MATERIALIZED (
       SELECT id, serial, min_price, title_key, ${passes} AS passes FROM ${source(parameters)} LIMIT ${fetches})
     SELECT array_to_json(ARRAY(
       SELECT json_build_object('productId', id, 'position', json_build_array(${columns})) FROM (
         SELECT DISTINCT ON (${columns}) * FROM fetched WHERE passes ORDER BY ${orderBy} LIMIT ${search.count}
       ) AS page ORDER BY ${orderBy})) AS matches
     WHERE (SELECT count(*) FROM fetched) < ${fetches}`,
    parameters.values,
  );
  return found?.matches;
}

function contentConditions({ group, tests }: Search): Condition[] {
  return [...(group ? [hasAnyTerm(group)] : []), ...tests].map(({ exact }) => exact);
}

/** One scan of an index for each term of the group. */
function eachTerm(
  { group = EVERY_STATE }: Search,
  parameters: Parameters,
  { select, where, order }: { select: string; where: Condition[]; order: string },
): string {
  const conditions = allOf(where, parameters);
  const scans = group.map(
    (term) => `(SELECT ${select} FROM listing_terms
      WHERE term_hash = hashtextextended(${parameters.add(term)}::text, 0) AND ${conditions} ORDER BY ${order})`,
  );
  return `(${scans.join(' UNION ALL ')}) AS entries`;
}

function beyond(sort: Sort, position: Position | undefined): Condition[] {
  return compared(sort, ORDERS[sort].descending ? '<' : '>', position);
}

function upTo(sort: Sort, position: Position | undefined): Condition[] {
  return compared(sort, ORDERS[sort].descending ? '>=' : '<=', position);
}

function compared(sort: Sort, operator: string, position: Position | undefined): Condition[] {
  if (!position) return [];
  const columns = ORDERS[sort].columns.join();
  return [
    (parameters) => `(${columns}) ${operator} (${position.map((value) => parameters.add(value)).join()})`,
  ];
}

function orderSql(sort: Sort): { columns: string; orderBy: string } {
  const { columns, descending } = ORDERS[sort];
  return {
    columns: columns.join(),
    orderBy: columns.map((name) => (descending ? `${name} DESC` : name)).join(),
  };
}
