import { startLine } from '../invocation.js';
import { fromPackageRoot } from '../package-root.js';
import { Child } from '../servers/child.js';
import { createLocalFolder } from '../servers/local-folder.js';
import { isPortTaken } from '../servers/ports.js';
import { serviceAddress } from './address.js';
import { lockFolder } from './folder-lock.js';
import { projectPostgres, projectRedis, shopDatabase, waitForLeftovers } from './local-servers.js';
import { deleteRecord, lastingSecrets, writeRecord } from './records.js';
import { finishSampleCatalog } from './sample-catalog.js';

const SERVE = ['--enable-source-maps', fromPackageRoot('dist/apps/product-service/src/main.js')];
const WATCH = [
  fromPackageRoot('node_modules/@nestjs/cli/bin/nest.js'),
  'start',
  '--watch',
  '--preserveWatchOutput',
  // With a shell in between, a restart does not wait for the old process to free the port.
  '--no-shell',
];
const WATCH_PAGES = [fromPackageRoot('dist/tools/pages.js'), 'watch'];

interface Launch {
  watch: boolean;
  skipSample: boolean;
  /** Aborted when the user asks to stop. */
  signal: AbortSignal;
  /** Registers a step to run on the way out, before those registered earlier. */
  onStop: (step: () => unknown) => void;
}

/** Always ends by throwing: the service runs until it is stopped or fails. */
export async function launch({ watch, skipSample, signal, onStop }: Launch): Promise<never> {
  const { host, port, url } = serviceAddress();
  createLocalFolder();
  onStop(await lockFolder());
  await waitForLeftovers();
  if (await isPortTaken(port, host)) {
    throw new Error(
      `Port ${port} is taken. Stop the program that uses it, or choose another: PORT=${port + 1} ${startLine()}`,
    );
  }
  const adminKey = process.env.ADMIN_API_KEY || lastingSecrets().adminKey;
  writeRecord('running', { url, adminKey });
  onStop(() => deleteRecord('running'));

  if (watch) {
    const pages = new Child([process.execPath, ...WATCH_PAGES], {
      name: 'The page builder',
      onOutput: (text) => process.stdout.write(text),
    });
    onStop(() => pages.stop());
  }
  const local = await startMissingServers({ signal, onStop });
  if (skipSample) deleteRecord('sample-pending');
  signal.throwIfAborted();
  const service = new Child([process.execPath, ...(watch ? WATCH : SERVE)], {
    name: 'The service',
    env: { ...process.env, ...local.urls, HOST: host, PORT: String(port), ADMIN_API_KEY: adminKey },
    onOutput: (text) => process.stdout.write(text),
  });
  onStop(() => service.stop());
  signal.addEventListener('abort', () => void service.stop());
  await service.ready(async () => (await fetch(`${url}/health/live`)).arrayBuffer());
  if (local.urls.DATABASE_URL) await finishSampleCatalog({ url, adminKey });
  const { ok: hasPage } = await fetch(url, { method: 'HEAD' });

  console.log(`
Hotshelf is running. Ctrl-C stops it.
${hasPage ? `\n  Storefront ${url}/` : ''}
  Products   ${url}/v1/products
  API docs   ${url}/docs
  Admin key  ${process.env.ADMIN_API_KEY ? 'from ADMIN_API_KEY' : adminKey}
  Redis      ${local.urls.REDIS_URL ?? 'from REDIS_URL'}
  Postgres   ${local.urls.DATABASE_URL ? `${local.urls.DATABASE_URL}\n  Its data   ${local.dataFolder}` : 'from DATABASE_URL'}
`);
  await service.exited;
  throw new Error('The service stopped by itself. Its output is above.');
}

interface LocalServers {
  urls: { DATABASE_URL?: string; REDIS_URL?: string };
  dataFolder?: string;
}

/** Starts each server for which the environment has no URL. */
async function startMissingServers({
  signal,
  onStop,
}: Pick<Launch, 'signal' | 'onStop'>): Promise<LocalServers> {
  const local: LocalServers = { urls: {} };
  if (!process.env.DATABASE_URL) {
    const postgres = await projectPostgres();
    onStop(() => postgres.stop());
    await postgres.start();
    local.urls.DATABASE_URL = await shopDatabase(postgres);
    local.dataFolder = postgres.folder;
  }
  signal.throwIfAborted();
  if (!process.env.REDIS_URL) {
    const redis = await projectRedis();
    onStop(() => redis.stop());
    await redis.start();
    local.urls.REDIS_URL = redis.url;
  }
  return local;
}
