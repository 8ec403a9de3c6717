import { open } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { startLine } from '../invocation.js';
import type { RunningService } from '../launcher/address.js';

const POLL_INTERVAL_MS = 100;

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

/** The service runs without the feature that has the import routes. */
export class NoImportsError extends Error {}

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
    throw new Error(`No service answers at ${service.url}. Start it with "${startLine()}".`, { cause });
  });
  if (response.ok) return (await response.json()) as Answer;
  if (response.status === 404 && init.method === 'POST') {
    throw new NoImportsError(`The service at ${service.url} has no imports feature, so it takes no files.`);
  }
  const problem = (await response.json().catch(() => ({}))) as { detail?: string };
  throw new Error(`The service answered ${response.status}. ${problem.detail ?? response.statusText}`);
}
