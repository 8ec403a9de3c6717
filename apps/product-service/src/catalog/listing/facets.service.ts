import { Database, jsonBody, type JsonBody, Problem } from '@hotshelf/platform';
import { Cached } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import type { EntityManager } from 'typeorm';
import { listTags } from '../cache-entries.js';
import { allOf, filterAspects, filterConditions, Parameters, priceConditions } from './conditions.js';
import type { Category, Facets, Filter } from './listing.schemas.js';
import { term } from './terms.js';

const VALUES_PER_FACET = 50;
const MAX_RUNNING_COUNTS = 2;
const MAX_WAITING_COUNTS = 200;

interface TermCount {
  kind: string;
  value: string;
  count: number;
}

/** Counts over many products: facets and the category tree. */
@Injectable()
export class FacetsService {
  private readonly turns = pLimit(MAX_RUNNING_COUNTS);

  constructor(private readonly database: Database) {}

  @Cached({
    ttl: '10m',
    key: (filter: Filter) => `facets:${JSON.stringify(filter)}`,
    tags: (filter: Filter) => listTags([...new Set([...filterAspects(filter), 'terms', 'price'] as const)]),
    immutable: true,
  })
  facets(filter: Filter): Promise<JsonBody> {
    return this.inTurn(async (manager): Promise<Facets> => {
      const counts = await countTerms(manager, filter);
      const facet = async (kind: 'vendor' | 'tag' | 'category'): Promise<Facets['tags']> =>
        (filter[kind] ? await countTerms(manager, { ...filter, [kind]: undefined }) : counts)
          .filter((row) => row.kind === kind)
          .map(({ value, count }) => ({ value, count }));
      const { total, min, max } = await summarisePrices(manager, filter);
      return {
        total,
        vendors: await facet('vendor'),
        tags: await facet('tag'),
        categories: await facet('category'),
        price: { min, max },
      };
    });
  }

  @Cached({
    ttl: '10m',
    key: () => 'categories',
    tags: () => listTags(['membership', 'terms']),
    immutable: true,
  })
  categories(): Promise<JsonBody> {
    return this.inTurn(async (manager) => ({ items: await readCategoryTree(manager) }));
  }

  /** A count may read the whole catalog, so only a few at a time get a connection, and one core each. */
  private async inTurn(count: (manager: EntityManager) => Promise<object>): Promise<JsonBody> {
    if (this.turns.pendingCount >= MAX_WAITING_COUNTS) {
      throw new Problem(503, 'facets_busy', 'Too many facet counts are waiting. Try again shortly.');
    }
    return this.turns(() =>
      this.database.transaction(async (manager) => {
        await manager.query(`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
          SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL jit = off`);
        return jsonBody(await count(manager));
      }),
    );
  }
}

/** The commonest terms of each kind among the filter's products. */
function countTerms(manager: EntityManager, filter: Filter): Promise<TermCount[]> {
  const parameters = new Parameters();
  return manager.query<TermCount[]>(
    `SELECT kind, substr(term, length(kind) + 2) AS value, count FROM (
       SELECT *, row_number() OVER (PARTITION BY kind ORDER BY count DESC, term) AS place FROM (
         SELECT term, split_part(term, ':', 1) AS kind, count(*) FROM (
           SELECT unnest(terms) AS term FROM listings WHERE ${allOf(filterConditions(filter), parameters)}
         ) AS found GROUP BY term
       ) AS counted
     ) AS ranked WHERE place <= ${VALUES_PER_FACET} ORDER BY place`,
    parameters.values,
  );
}

/** The total obeys the whole filter; the range, like any facet, ignores its own part. */
async function summarisePrices(
  manager: EntityManager,
  filter: Filter,
): Promise<Facets['price'] & { total: number }> {
  const parameters = new Parameters();
  const [summary] = await manager.query<[Facets['price'] & { total: number }]>(
    `SELECT count(*) FILTER (WHERE ${allOf(priceConditions(filter), parameters)}) AS total,
       min(min_price) AS min, max(min_price) AS max
     FROM listings
     WHERE ${allOf(filterConditions({ ...filter, minPrice: undefined, maxPrice: undefined }), parameters)}`,
    parameters.values,
  );
  return summary;
}

async function readCategoryTree(manager: EntityManager): Promise<Category[]> {
  const rows = await manager.query<Omit<Category, 'children'>[]>(
    `SELECT substr(term, length($1::text) + 1) AS slug, min(name) AS name, count(*) FROM (
       SELECT unnest(terms[:cardinality(category_names)]) AS term, unnest(category_names) AS name FROM listings
     ) AS found GROUP BY term ORDER BY term`,
    [term('category', '')],
  );
  const roots: Category[] = [];
  const childrenBySlug = new Map([['', roots]]);
  // A parent's slug starts its children's, so it comes before them.
  for (const row of rows) {
    const category: Category = { ...row, children: [] };
    childrenBySlug.set(row.slug, category.children);
    childrenBySlug.get(row.slug.split('/').slice(0, -1).join('/'))?.push(category);
  }
  return roots;
}
