import { printTable } from '../../tools/table.js';
import { median } from '../harness/percentile.js';
import { verdict } from '../harness/verdict.js';
import type { Read } from './reads.js';
import type { Timings } from './timing.js';

const MAX_GROWTH = 2;
export const MAX_COLD_MS = 50;

/** Every read, at one size. */
export interface TimedReads {
  products: number;
  rows: (Timings & Pick<Read, 'name' | 'kind'>)[];
}

/** The targets are judged at the largest size: its cold median against the size before, and its worst. */
export function printReads(sizes: TimedReads[]): void {
  const [smaller, largest] = [sizes.at(-2) ?? sizes[0]!, sizes.at(-1)!];
  const columns = sizes.map(({ products }) => products.toLocaleString('en'));
  const cells = (row: number, state: keyof Timings): string[] =>
    sizes
      .map(({ rows }) => rows[row]![state])
      .map((ms) => `${median(ms).toFixed(1)} / ${Math.max(...ms).toFixed(1)}`);

  printTable(
    ['Warm: median / worst ms', ...columns],
    largest.rows.map(({ name }, row) => [name, ...cells(row, 'warmMs')]),
  );
  printTable(
    [
      'Cold: median / worst ms',
      ...columns,
      `Last step at most ${MAX_GROWTH}x`,
      `Worst at most ${MAX_COLD_MS} ms`,
    ],
    largest.rows.map(({ name, kind, coldMs }, row) => {
      const growth = median(coldMs) / median(smaller.rows[row]!.coldMs);
      return [
        name,
        ...cells(row, 'coldMs'),
        `${growth.toFixed(1)}x ${kind === 'exempt' ? 'exempt' : verdict(growth <= MAX_GROWTH)}`,
        kind === 'storefront' ? verdict(Math.max(...coldMs) <= MAX_COLD_MS) : 'exempt',
      ];
    }),
  );
}
