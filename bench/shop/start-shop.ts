import { Redis } from 'ioredis';
import { randomBytes } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ImportReport } from '../../tools/importer/import-file.js';
import { localPostgres } from '../../tools/servers/find.js';
import { freePort } from '../../tools/servers/ports.js';
import { queryOnce } from '../../tools/servers/postgres.js';
import { catalogFile } from './catalog.js';
import { startReplica, type Replica } from './replica.js';
import { callShop, currentShop, type Shop } from './shop.js';

const secret = (): string => randomBytes(24).toString('hex');

let service: Replica;

/** Starts Postgres and the built service, and imports the catalog. Resolves to what stops them. */
export async function startShop(
  redisUrl: string,
  products: number,
  file?: string,
): Promise<() => Promise<void>> {
  const postgres = localPostgres({
    folder: join(tmpdir(), `hotshelf-bench-${await freePort()}`),
    port: await freePort(),
    password: secret(),
    throwAway: true,
  });
  await postgres.start();
  // Postgres gets to hold its data in memory, as Redis does.
  await queryOnce(postgres.url, `ALTER SYSTEM SET shared_buffers = '4GB'`);
  await queryOnce(postgres.url, `ALTER SYSTEM SET maintenance_work_mem = '1GB'`);
  await queryOnce(postgres.url, `ALTER SYSTEM SET max_wal_size = '8GB'`);
  await queryOnce(postgres.url, `ALTER SYSTEM SET shared_preload_libraries = 'pg_stat_statements'`);
  await postgres.stop();
  await postgres.start();

  const settings = {
    products: 0,
    adminKey: secret(),
    jwtSecret: secret(),
    namespace: 'shop',
    redisUrl,
    postgresUrl: postgres.url,
  };
  service = await startReplica(settings);
  const shop: Shop = { ...settings, url: service.url };
  process.env.BENCH_SHOP = JSON.stringify(shop);
  await importCatalog(shop, products, file ?? catalogFile(products));
  return async () => {
    await service.stop();
    await postgres.discard();
  };
}

/** For a scenario that starts replicas of its own. */
export function stopFirstReplica(): Promise<void> {
  return service.stop();
}

/** Imports the file, and waits until its products are indexed. */
async function importCatalog(shop: Shop, products: number, file: string): Promise<void> {
  const startedAt = performance.now();
  const seconds = (): string => ((performance.now() - startedAt) / 1000).toFixed(1);
  await importOverRest(file);
  const imported = seconds();
  await untilIndexed(shop);
  process.env.BENCH_SHOP = JSON.stringify({ ...shop, products });
  console.log(
    `\n${products.toLocaleString('en')} products: imported in ${imported} s, indexed by ${seconds()} s.`,
  );
  await queryOnce(shop.postgresUrl, 'VACUUM ANALYZE');
}

/** Uploads a file and waits for its import to end. */
export async function importOverRest(body: string): Promise<ImportReport> {
  const headers = { authorization: `Bearer ${currentShop().adminKey}` };
  const { id } = await callShop<{ id: string }>('/v1/admin/imports', { method: 'POST', headers, body });
  for (;;) {
    const report = await callShop<ImportReport>(`/v1/admin/imports/${id}`, { headers });
    if (report.status === 'failed') throw new Error(report.error!);
    if (report.status === 'succeeded') return report;
    await sleep(50);
  }
}

/** Until every event is handled, and every index has a live copy with no other requested or being built. */
export async function untilIndexed({ redisUrl, postgresUrl, namespace }: Shop): Promise<void> {
  const redis = new Redis(redisUrl);
  const keys = await redis.keys(`${namespace}:index:*`);
  const isBuilt = (state: string | null): boolean =>
    state === null || (state.includes('"live"') && !state.includes('"building"'));
  for (let quietChecks = 0; quietChecks < 2; await sleep(100)) {
    const events = await queryOnce(postgresUrl, 'SELECT FROM outbox LIMIT 1');
    const states = await Promise.all(keys.map((key) => redis.get(key)));
    quietChecks = events.length === 0 && states.every(isBuilt) ? quietChecks + 1 : 0;
  }
  redis.disconnect();
}
