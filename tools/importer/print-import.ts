import { printable } from '../printable.js';
import type { ImportOptions, ImportReport } from './import-file.js';

const BAR_WIDTH = 30;
const REJECTIONS_SHOWN = 50;

/** In a terminal, draws a bar while `run` reports progress, and erases it at the end. */
export function withProgressBar(
  run: (onProgress: ImportOptions['onProgress']) => Promise<ImportReport>,
): Promise<ImportReport> {
  if (!process.stderr.isTTY) return run(undefined);
  return run(drawProgress).finally(() => process.stderr.write('\r\u001B[K'));
}

function drawProgress({ status, progress, products }: ImportReport): void {
  const bar = '█'.repeat(Math.round(progress * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
  const label = status === 'queued' ? 'waiting for a worker' : count(products, 'product');
  process.stderr.write(`\r${bar} ${Math.floor(progress * 100)}% ${label}\u001B[K`);
}

export function printReport(report: ImportReport, serviceUrl: string): void {
  const { products, variants, created, updated, rejected, rejectedTotal } = report;
  console.log(
    `${report.dryRun ? 'Dry run, nothing written. Would import' : 'Imported'} ${count(products, 'product')} ` +
      `with ${count(variants, 'variant')}: ${created} created, ${updated} updated, ` +
      `${products - created - updated} unchanged.`,
  );
  if (rejectedTotal === 0) return;
  console.log(`Rejected ${count(rejectedTotal, 'row')}:`);
  for (const { line, reason } of rejected.slice(0, REJECTIONS_SHOWN)) {
    console.log(`  line ${line}: ${printable(reason)}`);
  }
  if (rejectedTotal > REJECTIONS_SHOWN) {
    const url = new URL(`/v1/admin/imports/${report.id}`, serviceUrl);
    console.log(`  and ${rejectedTotal - REJECTIONS_SHOWN} more: GET ${url.href}`);
  }
}

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}
