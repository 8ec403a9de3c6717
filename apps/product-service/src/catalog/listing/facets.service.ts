import { Database, jsonBody, type JsonBody } from '@hotshelf/platform';
import { Cached } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { type Aspect, listTags, searchScopes } from '../cache-entries.js';
import { allOf, filterAspects, filterConditions, Parameters, termGroups } from './search/conditions.js';
import { findPriceRange } from './search/find-page.js';
import type { Category, Facets, Filter } from './listing.schemas.js';
import { term, type TermKind } from './tables/terms.js';
import { Turns } from './search/turns.js';

const VALUES_PER_FACET = 50;
const MAX_RUNNING_READS = 2;

/** The commonest terms of each kind. */
type Counts = Record<TermKind, Facets['tags']>;

/** Counts over many products: facets and the category tree. */
@Injectable()
export class FacetsService {
  private readonly turns = new Turns('facets', MAX_RUNNING_READS);

  constructor(private readonly database: Database) {}

  /** Its parts are cached apart, so a new price costs no count, and filters that differ in one facet share it. */
  async facets(filter: Filter): Promise<JsonBody> {
    const counts = await this.counts(filter);
    const facet = async (kind: 'vendor' | 'tag' | 'category'): Promise<Facets['tags']> =>
      (filter[kind] ? await this.counts({ ...filter, [kind]: undefined }) : counts)[kind];
    return jsonBody({
      total: counts.state.reduce((total, { count }) => total + count, 0),
      vendors: await facet('vendor'),
      tags: await facet('tag'),
      categories: await facet('category'),
      price: await this.priceRange({ ...filter, minPrice: undefined, maxPrice: undefined }),
    } satisfies Facets);
  }

  @Cached({
    ttl: '10m',
    key: () => 'categories',
    tags: () => listTags(['membership', 'terms']),
    immutable: true,
  })
  async categories(): Promise<JsonBody> {
    const rows = await this.database.query<Omit<Category, 'children'>>(
      `SELECT substr(term, length($1::text) + 1) AS slug, min(name) AS name, sum(count)::bigint AS count FROM (
         SELECT term, category_name AS name, sum(count) AS count FROM term_counts
         WHERE category_name IS NOT NULL GROUP BY term, name HAVING sum(count) > 0
       ) AS named GROUP BY term ORDER BY term`,
      [term('category', '')],
    );
    return jsonBody({ items: toTree(rows) });
  }

  @Cached({
    ttl: '10m',
    key: (filter: Filter) => `facet-counts:${JSON.stringify(filter)}`,
    tags: (filter: Filter) => tagsOf(filter, 'terms'),
    immutable: true,
  })
  private async counts(filter: Filter): Promise<Counts> {
    const parameters = new Parameters();
    const conditions = filterConditions(filter);
    const counted =
      conditions.length === 0
        ? 'SELECT term, sum(count)::bigint AS count FROM term_counts GROUP BY term HAVING sum(count) > 0'
        : `SELECT term, count(*) FROM (
             SELECT unnest(terms) AS term FROM listings WHERE ${allOf(conditions, parameters)}
           ) AS found GROUP BY term`;
    const rows = await this.inTurn(async (manager) => {
      await manager.query('SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL jit = off');
      return manager.query<{ kind: TermKind; value: string; count: number }[]>(
        `SELECT kind, substr(term, length(kind) + 2) AS value, count FROM (
           SELECT *, row_number() OVER (PARTITION BY kind ORDER BY count DESC, term) AS place
           FROM (${counted}) AS counted, split_part(term, ':', 1) AS kind
         ) AS ranked WHERE place <= ${VALUES_PER_FACET} ORDER BY place`,
        parameters.values,
      );
    });
    const counts: Counts = { vendor: [], tag: [], category: [], state: [] };
    for (const { kind, value, count } of rows) counts[kind].push({ value, count });
    return counts;
  }

  @Cached({
    ttl: '10m',
    key: (filter: Filter) => `facet-prices:${JSON.stringify(filter)}`,
    tags: (filter: Filter) => tagsOf(filter, 'price'),
    immutable: true,
  })
  private priceRange(filter: Filter): Promise<Facets['price']> {
    return this.inTurn((manager) => findPriceRange(manager, filter));
  }

  /** A count or a range may read much of the catalog, so only a few at a time get a connection. */
  private inTurn<Result>(read: (manager: EntityManager) => Promise<Result>): Promise<Result> {
    return this.turns.take(() => this.database.transaction(read));
  }
}

function tagsOf(filter: Filter, shown: Aspect): string[] {
  return listTags(
    [...new Set([...filterAspects(filter), shown])],
    termGroups(filter)[0] ?? searchScopes(filter.q),
  );
}

function toTree(rows: Omit<Category, 'children'>[]): Category[] {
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
