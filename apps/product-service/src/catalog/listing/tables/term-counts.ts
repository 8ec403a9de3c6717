import type { EntityManager } from 'typeorm';
import type { Listing, ListingChange } from './listing-rows.js';

interface Difference {
  term: string;
  categoryName: string | undefined;
  count: number;
}

/**
 * Keeps `term_counts` exact. A term's count is the sum of its rows, and a writer merges its difference with only
 * those rows that nobody else holds. So writers never wait for each other, and a term has few rows.
 */
export async function writeTermCounts(manager: EntityManager, changes: ListingChange[]): Promise<void> {
  const differences = differencesOf(changes);
  if (differences.length === 0) return;
  // ANY, ORDER BY and LIMIT ask for a plain index scan, which marks dead rows. A bitmap scan would revisit them all.
  await manager.query(
    `WITH differences AS (
       SELECT * FROM json_to_recordset($1) AS row (term text, "categoryName" text, count bigint)
     ), merged AS (
       DELETE FROM term_counts WHERE ctid = ANY(ARRAY(
         SELECT free.ctid FROM differences, LATERAL (
           SELECT ctid FROM term_counts WHERE term_hash = ANY(ARRAY[hashtextextended(differences.term, 0)])
           ORDER BY term_hash LIMIT 20 FOR UPDATE SKIP LOCKED) AS free))
       RETURNING term, category_name, count)
     INSERT INTO term_counts (term_hash, term, category_name, count)
     SELECT hashtextextended(term, 0), term, category_name, sum(count)
     FROM (TABLE merged UNION ALL TABLE differences) AS parts
     GROUP BY term, category_name HAVING sum(count) <> 0`,
    [JSON.stringify(differences)],
  );
}

/** Of several groups of terms, the one that the fewest listings have. */
export async function rarestGroup(manager: EntityManager, groups: string[][]): Promise<string[] | undefined> {
  if (groups.length < 2) return groups[0];
  const rows = await manager.query<{ count: number }[]>(
    `SELECT (SELECT coalesce(sum(count), 0)::bigint FROM term_counts WHERE term_hash = ANY(ARRAY(
       SELECT hashtextextended(term, 0) FROM json_array_elements_text(terms) AS term(term)))) AS count
     FROM json_array_elements($1) AS given(terms)`,
    [JSON.stringify(groups)],
  );
  const counts = rows.map(({ count }) => count);
  return groups[counts.indexOf(Math.min(...counts))];
}

function differencesOf(changes: ListingChange[]): Difference[] {
  const differences = new Map<string, Difference>();
  const add = (listing: Listing | undefined, step: number): void =>
    listing?.terms.forEach((term, index) => {
      const categoryName = listing.categoryNames[index];
      const key = `${term}\0${categoryName}`;
      differences.set(key, { term, categoryName, count: (differences.get(key)?.count ?? 0) + step });
    });
  for (const { before, after } of changes) {
    add(before, -1);
    add(after, 1);
  }
  return [...differences.values()].filter(({ count }) => count !== 0);
}
