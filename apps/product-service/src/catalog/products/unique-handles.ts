import type { EntityManager } from 'typeorm';
import { MAX_HANDLE_LENGTH, shortenHandle } from './slugs.js';

/** Leaves room for a hyphen and any counter. */
const STEM_LENGTH = MAX_HANDLE_LENGTH - 11;

// A handle starts as all its numbered forms do, so they share a lock. The locks are few, since a batch may need
// them all, and are taken in order, so that two batches cannot deadlock.
const LOCK_HANDLES = `
  SELECT pg_advisory_xact_lock(hashtext('catalog:handles'), lock) FROM (
    SELECT DISTINCT hashtext(left(split_part(handle, '-', 1), 20)) & 31 AS lock
    FROM unnest($1::text[]) AS handle ORDER BY lock
  ) AS needed`;

export interface HandleClaim {
  /** Holds the wanted handle, which is replaced if it is taken. */
  product: { handle: string };
  /** The handle that a stored product has now. */
  current: string | undefined;
}

/**
 * Gives each product a handle of its own. Where the wanted one is taken, a stored product keeps the one it has
 * and a new product gets a number: "shirt-2". Transactions whose handles could meet take turns until they commit.
 */
export async function claimHandles(manager: EntityManager, claims: HandleClaim[]): Promise<void> {
  if (claims.length === 0) return;
  const wanted = claims.map(({ product }) => product.handle);
  await manager.query(LOCK_HANDLES, [wanted]);
  const taken = new Set(await storedHandles(manager, wanted));
  const waitingByStem = new Map<string, HandleClaim['product'][]>();
  for (const { product, current } of claims) {
    if (!taken.has(product.handle)) {
      taken.add(product.handle);
    } else if (current !== undefined) {
      product.handle = current;
    } else {
      const stem = shortenHandle(product.handle, STEM_LENGTH);
      if (!waitingByStem.has(stem)) waitingByStem.set(stem, []);
      waitingByStem.get(stem)!.push(product);
    }
  }
  if (waitingByStem.size > 0) await numberHandles(manager, waitingByStem, taken);
}

/** A counter for each stem says where to go on, so the thousandth "shirt" does not try a thousand handles. */
async function numberHandles(
  manager: EntityManager,
  waitingByStem: Map<string, HandleClaim['product'][]>,
  taken: Set<string>,
): Promise<void> {
  const rows = await manager.query<{ stem: string; last_number: number }[]>(
    'SELECT stem, last_number FROM handle_counters WHERE stem = ANY($1)',
    [[...waitingByStem.keys()]],
  );
  const lastNumbers = new Map(rows.map((row) => [row.stem, row.last_number]));
  const queues = [...waitingByStem].map(([stem, waiting]) => ({
    stem,
    waiting: waiting.reverse(),
    last: lastNumbers.get(stem) ?? 1,
  }));

  // A numbered handle may belong to another title ("Shirt 2"), so each round looks twice as far ahead.
  for (let spare = 0; queues.some(({ waiting }) => waiting.length > 0); spare = spare * 2 + 1) {
    const rounds = queues
      .filter(({ waiting }) => waiting.length > 0)
      .map((queue) => ({
        queue,
        candidates: Array.from(
          { length: queue.waiting.length + spare },
          (_, index) => `${queue.stem}-${queue.last + 1 + index}`,
        ),
      }));
    const offered = rounds.flatMap(({ candidates }) => candidates);
    for (const handle of await storedHandles(manager, offered)) taken.add(handle);
    for (const { queue, candidates } of rounds) {
      for (const handle of candidates) {
        if (queue.waiting.length === 0) break;
        queue.last++;
        const product = taken.has(handle) ? undefined : queue.waiting.pop();
        if (product) product.handle = handle;
      }
    }
  }

  await manager.query(
    `INSERT INTO handle_counters SELECT * FROM unnest($1::text[], $2::integer[])
     ON CONFLICT (stem) DO UPDATE SET last_number = excluded.last_number`,
    [queues.map(({ stem }) => stem), queues.map(({ last }) => last)],
  );
}

async function storedHandles(manager: EntityManager, handles: string[]): Promise<string[]> {
  // LIMIT keeps this one index probe per handle, also while an import outgrows the table's statistics.
  const rows = await manager.query<{ handle: string }[]>(
    `SELECT stored.handle FROM unnest($1::text[]) AS wanted,
     LATERAL (SELECT handle FROM products WHERE handle = wanted LIMIT 1) AS stored`,
    [handles],
  );
  return rows.map((row) => row.handle);
}
