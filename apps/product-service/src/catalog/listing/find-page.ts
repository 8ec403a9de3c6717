import type { EntityManager } from 'typeorm';
import {
  allOf,
  type Condition,
  filterConditions,
  hasAnyTerm,
  Parameters,
  priceConditions,
  relevanceTiers,
  stateConditions,
  stateTerms,
  termGroups,
  textConditions,
} from './conditions.js';
import { decodeCursor, encodeCursor, type Position, type Sort } from './cursor.js';
import type { Filter, ListQuery } from './listing.schemas.js';

/** How many products a walk may examine before the matches are taken to be rare enough to collect. */
const WALK_LENGTH = 2000;

const ORDERS: Record<Sort, { columns: string[]; descending: boolean }> = {
  newest: { columns: ['serial'], descending: true },
  relevance: { columns: ['serial'], descending: true },
  price: { columns: ['min_price', 'id'], descending: false },
  '-price': { columns: ['min_price', 'id'], descending: true },
  title: { columns: ['title_key', 'id'], descending: false },
};

export interface IdPage {
  ids: string[];
  nextCursor: string | null;
}

interface Search {
  filter: Filter;
  sort: Sort;
  /** Conditions beyond the filter's. */
  extra: Condition[];
  after: Position | undefined;
  count: number;
}

interface Match {
  id: string;
  position: Position;
}

export function sortOf({ sort = 'relevance', q }: ListQuery): Sort {
  return sort === 'relevance' && !q ? 'newest' : sort;
}

/** One page of a list. It needs a transaction of its own. */
export async function findPage(manager: EntityManager, query: ListQuery): Promise<IdPage> {
  const sort = sortOf(query);
  const after = query.cursor === undefined ? undefined : decodeCursor(sort, query.cursor);
  // Each statement below is shaped for one index. Stale statistics, as after an import, must not undo that.
  await manager.query(`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
    SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off; SET LOCAL jit = off`);

  const search: Search = { filter: query, sort, extra: [], after, count: query.limit + 1 };
  const matches = await (query.q && sort === 'relevance'
    ? findByRelevance(manager, search, query.q)
    : find(manager, search));
  const page = matches.slice(0, query.limit);
  const last = matches.length > page.length ? page.at(-1) : undefined;
  return { ids: page.map(({ id }) => id), nextCursor: last ? encodeCursor(sort, last.position) : null };
}

async function findByRelevance(manager: EntityManager, search: Search, q: string): Promise<Match[]> {
  const [firstTier = 0, ...after] = search.after ?? [];
  const matches: Match[] = [];
  for (const [tier, condition] of relevanceTiers(q).entries()) {
    if (tier < Number(firstTier) || matches.length === search.count) continue;
    // Few products share a SKU, so the first tier is never worth a walk.
    const found = await (tier === 0 ? collect : find)(manager, {
      ...search,
      filter: { ...search.filter, q: undefined },
      extra: [condition],
      after: search.after && tier === firstTier ? after : undefined,
      count: search.count - matches.length,
    });
    matches.push(...found.map(({ id, position }) => ({ id, position: [tier, ...position] })));
  }
  return matches;
}

/** Common matches turn up early in a walk; rare ones are cheap to collect. */
async function find(manager: EntityManager, search: Search): Promise<Match[]> {
  return (await walk(manager, search)) ?? collect(manager, search);
}

/**
 * Reads the products of the filter's first group of terms in order, straight off an index, and tests the
 * other conditions on each. Gives up, with undefined, when the page is not full after `WALK_LENGTH` of them.
 */
async function walk(manager: EntityManager, search: Search): Promise<Match[] | undefined> {
  const { filter, sort } = search;
  const [group, ...otherGroups] = termGroups(filter);
  const isByPrice = sort === 'price' || sort === '-price';
  const bounds = [...pastCursor(search), ...(isByPrice ? priceConditions(filter) : [])];
  const tests = [
    ...otherGroups.map(hasAnyTerm),
    ...(group ? stateConditions(filter) : []),
    ...(isByPrice ? [] : priceConditions(filter)),
    ...textConditions(filter),
    ...search.extra,
  ];

  const parameters = new Parameters();
  const { columns, orderBy } = orderSql(sort);
  const inBounds = allOf(bounds, parameters);
  const branches = (group ?? stateTerms(filter)).map(
    (term) => `(SELECT id, serial, min_price, title_key FROM listing_terms
      WHERE term_hash = hashtextextended(${parameters.add(term)}::text, 0) AND ${inBounds}
      ORDER BY ${orderBy} LIMIT ${WALK_LENGTH})`,
  );
  const passes =
    tests.length === 0
      ? 'true'
      : `(SELECT ${allOf(tests, parameters)} FROM listings WHERE serial = walked.serial)`;
  const rows = await manager.query<(Match & { isLastStep: boolean })[]>(
    `SELECT id, json_build_array(${columns}) AS position, step = ${WALK_LENGTH} AS "isLastStep" FROM (
       SELECT *, ${passes} AS passes, row_number() OVER (ORDER BY ${orderBy}) AS step FROM (
         SELECT DISTINCT ON (${columns}) * FROM (${branches.join(' UNION ALL ')}) AS merged
         ORDER BY ${orderBy} LIMIT ${WALK_LENGTH}
       ) AS walked
     ) AS tested
     WHERE passes OR step = ${WALK_LENGTH} ORDER BY ${orderBy} LIMIT ${search.count}`,
    parameters.values,
  );
  return rows.at(-1)?.isLastStep ? undefined : rows;
}

/** Fetches every match through the indexes of `listings`, and sorts them. */
function collect(manager: EntityManager, search: Search): Promise<Match[]> {
  const parameters = new Parameters();
  const { columns, orderBy } = orderSql(search.sort);
  return manager.query<Match[]>(
    `WITH matches AS MATERIALIZED (
       SELECT id, serial, min_price, title_key FROM listings
       WHERE ${allOf([...filterConditions(search.filter), ...search.extra], parameters)})
     SELECT id, json_build_array(${columns}) AS position FROM (
       SELECT * FROM matches WHERE ${allOf(pastCursor(search), parameters)}
       ORDER BY ${orderBy} LIMIT ${search.count}
     ) AS page ORDER BY ${orderBy}`,
    parameters.values,
  );
}

function pastCursor({ sort, after }: Search): Condition[] {
  if (!after) return [];
  const { columns, descending } = ORDERS[sort];
  return [
    (parameters) =>
      `(${columns.join()}) ${descending ? '<' : '>'} (${after.map((value) => parameters.add(value)).join()})`,
  ];
}

function orderSql(sort: Sort): { columns: string; orderBy: string } {
  const { columns, descending } = ORDERS[sort];
  return {
    columns: columns.join(),
    orderBy: columns.map((name) => (descending ? `${name} DESC` : name)).join(),
  };
}
