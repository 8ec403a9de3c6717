import type { EntityManager } from 'typeorm';
import type { Signature } from './signatures.js';

/** Pairs the file's products with the source's known ones that have an equal value, each side in its order. */
interface Rule {
  by: string;
  /** When known products are compared by something else. */
  knownBy?: string;
  /** Which of the file's products take part, and which known ones. */
  incoming?: string;
  known?: string;
  /** What must hold of a pair. `rivals` counts the products on one side that share the value. */
  provided?: string;
}

const KIND_CHANGED = 'waiting.kind <> unclaimed.kind';
const UNRIVALLED = `${KIND_CHANGED} AND waiting.rivals = 1 AND unclaimed.rivals = 1`;

/**
 * These rules find products whose identity changed because the file around
 * them did: a SKU that was unique is now repeated, a row left from among equal titles, a column came or went.
 * None of them pairs two products that are known by different handles, different ids or different URLs.
 * Each needs the two to agree in one of the values that `gatherCandidates` compares.
 */
const RULES: Rule[] = [
  ...['url', 'handle', 'id'].map((name) => ({ by: `${name} || title || sku`, provided: KIND_CHANGED })),
  { by: 'title || sku', incoming: `kind IN ('sku', 'title')` },
  { by: 'title || sku', known: `kind IN ('sku', 'title')` },
  { by: 'key', knownBy: 'former_key' },
  { by: 'url', provided: `${UNRIVALLED} AND 'url' IN (waiting.kind, unclaimed.kind)` },
  { by: 'handle', incoming: `kind = 'handle'`, provided: UNRIVALLED },
  { by: 'id', incoming: `kind = 'id'`, known: `kind = 'handle'`, provided: UNRIVALLED },
  { by: 'title', incoming: `kind = 'title' AND sku = ''` },
  { by: 'title', known: `kind = 'title' AND sku = ''` },
];

export interface Match {
  productId: string;
  /** Only the id agrees, so the row may well be another supplier's product. */
  disputed: boolean;
}

/**
 * Decides, for the whole file before any of it is written, which stored product each of its products is. So a
 * loose match never takes a product from a later, exact one, and a resumed import decides nothing anew.
 */
export async function matchProducts(
  manager: EntityManager,
  { id, source }: { id: string; source: string },
  signatures: AsyncIterable<Signature[]>,
): Promise<void> {
  // Without nested loops every join below takes linear time, whatever the statistics say.
  await manager.query(`
    SET LOCAL enable_nestloop = off; SET LOCAL jit = off; SET LOCAL statement_timeout = 0;
    SET LOCAL work_mem = '32MB';
    CREATE TEMPORARY TABLE incoming (
      position integer, kind text, key text COLLATE "C", title text COLLATE "C", sku text COLLATE "C",
      handle text COLLATE "C", id text COLLATE "C", url text COLLATE "C", slug text COLLATE "C"
    ) ON COMMIT DROP;
    CREATE TEMPORARY TABLE paired (position integer, product_id uuid) ON COMMIT DROP;
    CREATE TEMPORARY TABLE candidates (LIKE import_identities) ON COMMIT DROP`);
  for await (const some of signatures) {
    await manager.query('INSERT INTO incoming SELECT * FROM json_populate_recordset(NULL::incoming, $1)', [
      JSON.stringify(some),
    ]);
  }
  await pairByIdentity(manager, source);
  if (await gatherCandidates(manager, source)) for (const rule of RULES) await pair(manager, rule);
  if (source === '') await pairWithShopsOwn(manager);
  await storeMatches(manager, id, source);
}

/** The matches of the entries from `start` up to but not including `end`, by position. */
export async function matchesBetween(
  manager: EntityManager,
  importId: string,
  start: number,
  end: number,
): Promise<Map<number, Match>> {
  const rows = await manager.query<(Match & { position: number })[]>(
    `SELECT position, product_id AS "productId", disputed FROM import_matches
     WHERE import_id = $1 AND position >= $2 AND position < $3`,
    [importId, start, end],
  );
  return new Map(rows.map((row) => [row.position, row]));
}

async function pairByIdentity(manager: EntityManager, source: string): Promise<void> {
  await manager.query(
    `INSERT INTO paired
     SELECT min(position), product_id FROM incoming JOIN import_identities USING (key)
     WHERE source = $1 GROUP BY product_id`,
    [source],
  );
}

/** Sets aside the known products that a rule could still pair, so that no rule reads the whole catalog. */
async function gatherCandidates(manager: EntityManager, source: string): Promise<boolean> {
  const gathered = await manager.query<unknown[]>(
    `WITH gathered AS (
       INSERT INTO candidates
       SELECT DISTINCT ON (product_id) product_id, serial, source, kind, key, former_key, title, sku, handle, id, url
       FROM (
         SELECT *, unnest(array_remove(ARRAY[former_key, title, handle, id, url], NULL)) AS value
         FROM import_identities AS known
         WHERE source = $1 AND NOT EXISTS (SELECT FROM paired WHERE paired.product_id = known.product_id)
       ) AS unclaimed
       WHERE value IN (
         SELECT unnest(array_remove(ARRAY[key, title, handle, id, url], NULL)) FROM incoming
         WHERE NOT EXISTS (SELECT FROM paired WHERE paired.position = incoming.position))
       RETURNING 1)
     SELECT FROM gathered LIMIT 1`,
    [source],
  );
  return gathered.length > 0;
}

async function pair(manager: EntityManager, rule: Rule): Promise<void> {
  const { by, knownBy = by, incoming = 'true', known = 'true', provided = 'true' } = rule;
  await manager.query(
    `WITH unpaired AS (
       SELECT position, kind, ${by} AS value FROM incoming
       WHERE ${incoming} AND ${by} IS NOT NULL
         AND NOT EXISTS (SELECT FROM paired WHERE paired.position = incoming.position)
     ), unclaimed AS (
       SELECT product_id, kind, ${knownBy} AS value, count(*) OVER (PARTITION BY ${knownBy}) AS rivals,
         row_number() OVER (PARTITION BY ${knownBy} ORDER BY kind <> 'title', serial) AS turn
       FROM candidates AS known
       WHERE ${known} AND ${knownBy} IN (SELECT value FROM unpaired)
         AND NOT EXISTS (SELECT FROM paired WHERE paired.product_id = known.product_id)
     ), waiting AS (
       SELECT *, count(*) OVER (PARTITION BY value) AS rivals,
         row_number() OVER (PARTITION BY value ORDER BY position) AS turn
       FROM unpaired WHERE value IN (SELECT value FROM unclaimed)
     )
     INSERT INTO paired
     SELECT position, product_id FROM unclaimed JOIN waiting USING (value, turn) WHERE ${provided}`,
  );
}

/** A handle also names a product that no import made. */
async function pairWithShopsOwn(manager: EntityManager): Promise<void> {
  await manager.query(
    `INSERT INTO paired
     SELECT min(position), products.id FROM incoming JOIN products ON products.handle = incoming.slug
     WHERE NOT EXISTS (SELECT FROM paired WHERE paired.position = incoming.position)
       AND NOT EXISTS (SELECT FROM import_identities WHERE product_id = products.id)
     GROUP BY products.id`,
  );
}

/**
 * With no source, a match by id is disputed when title and SKU both differ. Where neither side has a SKU, a new
 * title passes as a renaming only on other evidence: the same URL, or a file whose matches are at least half sound.
 */
async function storeMatches(manager: EntityManager, importId: string, source: string): Promise<void> {
  await manager.query(
    `WITH compared AS (
       SELECT position, product_id, incoming.kind, incoming.sku || known.sku = '' AS skuless,
         incoming.url = known.url IS TRUE AS same_url,
         known.title IS NULL OR incoming.title = known.title OR nullif(incoming.sku, '') = known.sku IS TRUE AS agrees
       FROM paired JOIN incoming USING (position) LEFT JOIN import_identities AS known USING (product_id)
     )
     INSERT INTO import_matches
     SELECT $1, position, product_id,
       $2 = '' AND kind = 'id' AND NOT agrees
         AND NOT (skuless AND (same_url OR (SELECT avg(agrees::integer) >= 0.5 FROM compared)))
     FROM compared`,
    [importId, source],
  );
}
