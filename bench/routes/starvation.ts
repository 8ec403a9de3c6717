import { printTable } from '../../tools/table.js';
import { percentile } from '../harness/percentile.js';
import { verdict } from '../harness/verdict.js';
import { flatOut, forSeconds } from '../shop/latencies.js';
import { callShop } from '../shop/shop.js';
import { MAX_COLD_MS } from './report.js';
import type { Sample } from './samples.js';

const HEAVY_CALLERS = 12;
const SECONDS = 2;

/** What a shopper waits for cold lists, while more callers than there are connections ask for exempt reads. */
export async function printStarvation(sample: () => Sample): Promise<void> {
  // A price that excludes nothing, and that no cache has seen.
  let ceiling = Date.now();
  const uncached = (path: string): Promise<unknown> => callShop(`${path}&maxPrice=${ceiling++}`);
  const loads = {
    Nothing: undefined,
    'Facets of a category': () => uncached(`/v1/facets?category=${sample().aisle}`),
    'Searches of several words': () => uncached(`/v1/products?q=${sample().words[0]}+${sample().words[1]}`),
  };

  const rows: string[][] = [];
  for (const [name, heavy] of Object.entries(loads)) {
    const goesOn = forSeconds(SECONDS);
    const [listsMs] = await Promise.all([
      flatOut(() => uncached(`/v1/products?vendor=${sample().vendor}`), 1, goesOn),
      heavy && flatOut(heavy, HEAVY_CALLERS, goesOn),
    ]);
    const [p50, p99] = [percentile(listsMs, 0.5), percentile(listsMs, 0.99)];
    rows.push([name, p50.toFixed(1), p99.toFixed(1), verdict(p99 <= MAX_COLD_MS)]);
  }
  printTable(
    [`A cold list, while ${HEAVY_CALLERS} callers ask for`, 'p50 ms', 'p99 ms', `At most ${MAX_COLD_MS} ms`],
    rows,
  );
}
