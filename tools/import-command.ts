import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';

const USAGE = 'Usage: hotshelf import FILE [--dry-run] [--source NAME] [--map field=Column]...';
const POLL_INTERVAL_MS = 100;
const BAR_WIDTH = 30;
const REJECTIONS_SHOWN = 50;

export interface RunningService {
  url: string;
  adminKey: string;
}

export interface ImportOptions {
  dryRun?: boolean;
  source?: string;
  /** Field to column: `{ title: 'Nombre' }`. */
  map?: Record<string, string>;
  onProgress?: (report: ImportReport) => void;
}

/** The answer of `GET /v1/admin/imports/:id`. */
export interface ImportReport {
  id: string;
  status: 'queued' | 'running' | 'succeeded' | 'failed';
  dryRun: boolean;
  progress: number;
  products: number;
  variants: number;
  created: number;
  updated: number;
  rejected: { line: number; reason: string }[];
  rejectedTotal: number;
  error: string | null;
}

/** Runs `hotshelf import` and returns its exit code: 0 imported, 1 failed, 2 wrong usage. */
export async function importCommand(args: string[], service: RunningService): Promise<number> {
  let command: { path: string; options: ImportOptions };
  try {
    command = parseCommand(args);
  } catch (error) {
    console.error(`${printable((error as Error).message)}\n${USAGE}`);
    return 2;
  }
  try {
    const onProgress = process.stderr.isTTY ? drawProgress : undefined;
    const report = await importFile(command.path, service, { ...command.options, onProgress }).finally(() => {
      if (onProgress) process.stderr.write('\r\u001B[K');
    });
    printReport(report, service);
    return 0;
  } catch (error) {
    console.error(printable((error as Error).message));
    return 1;
  }
}

/** Uploads a catalog file and waits for the import to end. Rejects with the cause if it fails. */
export async function importFile(
  path: string,
  service: RunningService,
  options: ImportOptions = {},
): Promise<ImportReport> {
  const id = await upload(path, service, options);
  for (;;) {
    const report = await call<ImportReport>(service, `/${id}`).catch((cause: Error) => {
      throw new Error(`${cause.message} Import ${id} was accepted and goes on when the service runs.`, {
        cause,
      });
    });
    if (report.status === 'succeeded') return report;
    if (report.status === 'failed') throw new Error(`The import failed. ${report.error}`);
    options.onProgress?.(report);
    await sleep(POLL_INTERVAL_MS);
  }
}

function parseCommand(args: string[]): { path: string; options: ImportOptions } {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      'dry-run': { type: 'boolean' },
      source: { type: 'string' },
      map: { type: 'string', multiple: true, default: [] },
    },
  });
  const [file, ...others] = positionals;
  if (file === undefined || others.length > 0) throw new Error('Name one file to import.');
  const map = values.map.map((pair) => {
    const equals = pair.indexOf('=');
    if (equals < 1) throw new Error(`--map takes field=Column, such as title=Nombre, not "${pair}".`);
    return [pair.slice(0, equals), pair.slice(equals + 1)] as const;
  });
  return {
    // npm runs scripts in the package's folder and keeps the caller's in INIT_CWD.
    path: resolve(process.env.INIT_CWD ?? '.', file),
    options: { dryRun: values['dry-run'], source: values.source, map: Object.fromEntries(map) },
  };
}

async function upload(path: string, service: RunningService, options: ImportOptions): Promise<string> {
  const query = new URLSearchParams();
  if (options.dryRun) query.set('dryRun', 'true');
  if (options.source !== undefined) query.set('source', options.source);
  for (const [field, column] of Object.entries(options.map ?? {})) query.set(`map.${field}`, column);

  const file = await open(path).catch((cause: NodeJS.ErrnoException) => {
    const why = cause.code === 'ENOENT' ? 'there is no such file' : cause.message;
    throw new Error(`Cannot read ${path}: ${why}.`, { cause });
  });
  try {
    const stats = await file.stat();
    if (stats.isDirectory()) throw new Error(`${path} is a folder. Name a catalog file in it.`);
    const { id } = await call<{ id: string }>(service, `?${query.toString()}`, {
      method: 'POST',
      // With the length known, a file that is too large is refused before it is sent.
      headers: stats.isFile() ? { 'content-length': String(stats.size) } : {},
      body: file.createReadStream({ autoClose: false }) as unknown as RequestInit['body'],
      duplex: 'half',
    } as Call);
    return id;
  } finally {
    await file.close();
  }
}

type Call = Omit<RequestInit, 'headers'> & { headers?: Record<string, string> };

async function call<Answer>(service: RunningService, suffix: string, init: Call = {}): Promise<Answer> {
  const response = await fetch(new URL(`/v1/admin/imports${suffix}`, service.url), {
    ...init,
    headers: { ...init.headers, authorization: `Bearer ${service.adminKey}` },
    // Otherwise fetch keeps the whole body in memory, in case it has to send it again.
    redirect: 'error',
  }).catch((cause: unknown) => {
    throw new Error(`No service answers at ${service.url}. Start it with "npm start".`, { cause });
  });
  if (response.ok) return (await response.json()) as Answer;
  const problem = (await response.json().catch(() => ({}))) as { detail?: string };
  throw new Error(`The service answered ${response.status}. ${problem.detail ?? response.statusText}`);
}

function drawProgress({ status, progress, products }: ImportReport): void {
  const bar = '█'.repeat(Math.round(progress * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
  const label = status === 'queued' ? 'waiting for a worker' : count(products, 'product');
  process.stderr.write(`\r${bar} ${Math.floor(progress * 100)}% ${label}\u001B[K`);
}

function printReport(report: ImportReport, service: RunningService): void {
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
    const url = new URL(`/v1/admin/imports/${report.id}`, service.url);
    console.log(`  and ${rejectedTotal - REJECTIONS_SHOWN} more: GET ${url.href}`);
  }
}

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** Reasons quote the file, whose text must not be able to drive the terminal. */
function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\uFFFD');
}
