import type { EntityManager } from 'typeorm';
import { allGroups, hasAnyTerm, priceConditions, relevanceTiers, textTests } from './conditions.js';
import { decodeCursor, encodeCursor, type Sort } from '../cursor.js';
import type { Facets, Filter, ListQuery } from '../listing.schemas.js';
import {
  collectByContent,
  collectByPrice,
  isByPrice,
  type Match,
  type Search,
  walk,
  type Strategy,
} from './strategies.js';
import { rarestGroup } from '../tables/term-counts.js';

// No one query plan suits every mix of filters and order, and Postgres cannot tell which will. So this file chooses
// among those of strategies.ts by trying them. docs/catalog.md, "How lists are read", describes the tables.

/** How many products each strategy may fetch in the first round, and how many times more in each further one. */
const FIRST_FETCHES = 800;
const GROWTH = 6;

export interface IdPage {
  ids: string[];
  nextCursor: string | null;
}

export function sortOf({ sort = 'relevance', q }: ListQuery): Sort {
  return sort === 'relevance' && !q ? 'newest' : sort;
}

/** One page of a list. It needs a transaction of its own. */
export async function findPage(manager: EntityManager, query: ListQuery): Promise<IdPage> {
  const sort = sortOf(query);
  const after = query.cursor === undefined ? undefined : decodeCursor(sort, query.cursor);
  const q = sort === 'relevance' ? query.q : undefined;
  const scope = await prepare(manager, q ? { ...query, q: undefined } : query);
  const search: Search = { ...scope, sort, after, count: query.limit + 1 };
  const matches = await (q ? findByRelevance(manager, search, q) : find(manager, search));
  const page = matches.slice(0, query.limit);
  const last = matches.length > page.length ? page.at(-1) : undefined;
  return {
    ids: page.map(({ productId }) => productId),
    nextCursor: last ? encodeCursor(sort, last.position) : null,
  };
}

/** The prices of the filter's cheapest and dearest products. It needs a transaction of its own. */
export async function findPriceRange(manager: EntityManager, filter: Filter): Promise<Facets['price']> {
  const scope = await prepare(manager, filter);
  const firstPrice = async (sort: Sort): Promise<number | null> => {
    const [match] = await find(manager, { ...scope, sort, after: undefined, count: 1 });
    return match ? Number(match.position[0]) : null;
  };
  return { min: await firstPrice('price'), max: await firstPrice('-price') };
}

/** Sets the transaction up, and picks the rarest filter as the one to read by. The others become tests. */
async function prepare(
  manager: EntityManager,
  filter: Filter,
): Promise<Pick<Search, 'group' | 'tests' | 'prices'>> {
  // Each statement is shaped for one index. Stale statistics, as after an import, must not undo that.
  await manager.query(`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL enable_seqscan = off;
    SET LOCAL enable_sort = off; SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0`);
  const groups = allGroups(filter);
  const group = await rarestGroup(manager, groups);
  const tests = [...groups.filter((other) => other !== group).map(hasAnyTerm), ...textTests(filter)];
  return { group, tests, prices: priceConditions(filter) };
}

async function findByRelevance(manager: EntityManager, search: Search, q: string): Promise<Match[]> {
  const [firstTier = 0, ...after] = search.after ?? [];
  const matches: Match[] = [];
  for (const [tier, test] of relevanceTiers(q).entries()) {
    if (tier < Number(firstTier) || matches.length === search.count) continue;
    const inTier: Search = {
      ...search,
      tests: [...search.tests, test],
      after: search.after && tier === firstTier ? after : undefined,
      count: search.count - matches.length,
    };
    // Few products share a SKU, so the first tier is never worth a walk.
    const found = await find(manager, inTier, tier === 0 ? [collectByContent] : strategiesFor(inTier));
    matches.push(...found.map(({ productId, position }) => ({ productId, position: [tier, ...position] })));
  }
  return matches;
}

/**
 * Common matches turn up early in a walk, and rare ones are cheap to collect. No statistics can say which these
 * are, since filters and order may be correlated, so the strategies take turns with a growing share.
 */
async function find(
  manager: EntityManager,
  search: Search,
  strategies = strategiesFor(search),
): Promise<Match[]> {
  for (let fetches = FIRST_FETCHES; ; fetches *= GROWTH) {
    for (const strategy of strategies) {
      const matches = await strategy(manager, search, fetches);
      if (matches) return matches;
    }
  }
}

function strategiesFor({ tests, prices, sort }: Search): Strategy[] {
  return [
    walk,
    ...(tests.length > 0 ? [collectByContent] : []),
    ...(prices.length > 0 && !isByPrice(sort) ? [collectByPrice] : []),
  ];
}
