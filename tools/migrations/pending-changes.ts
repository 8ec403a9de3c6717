import { randomUUID } from 'node:crypto';
import { mkdtemp, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { loadMigrations } from '@hotshelf/platform';
import pg from 'pg';
import { DataSource, getMetadataArgsStorage } from 'typeorm';
import { fromPackageRoot } from '../package-root.js';
import { localPostgres } from '../servers/find.js';
import { freePort } from '../servers/ports.js';
import { TEMPORARY_FOLDER } from '../servers/postgres.js';

/** SQL statements, each list in the order to run it. */
export interface Changes {
  up: string[];
  down: string[];
}

/** What the built entities need beyond the built migrations. It asks a throw-away Postgres, never the user's. */
export async function pendingChanges(): Promise<Changes> {
  const folder = await mkdtemp(join(TEMPORARY_FOLDER, 'hotshelf-migration-'));
  const password = randomUUID().replaceAll('-', '');
  const postgres = localPostgres({ folder, password, port: await freePort(), throwAway: true });
  try {
    await postgres.start();
    return await compare(postgres.url);
  } finally {
    await postgres.discard();
  }
}

async function compare(url: string): Promise<Changes> {
  const dataSource = await new DataSource({
    type: 'postgres',
    url,
    entities: await loadEntities(),
    migrations: await loadMigrations(pathToFileURL(fromPackageRoot('dist/migrations/'))),
    // This choice makes ids with gen_random_uuid(), which Postgres has without any extension.
    uuidExtension: 'pgcrypto',
    installExtensions: false,
  }).initialize();
  try {
    await dataSource.runMigrations();
    const { upQueries, downQueries } = await dataSource.driver.createSchemaBuilder().log();
    return { up: upQueries.map(plainSql), down: downQueries.map(plainSql).reverse() };
  } finally {
    await dataSource.destroy();
  }
}

/** Importing an entity's file is what makes TypeORM know it. */
async function loadEntities(): Promise<ReturnType<typeof getMetadataArgsStorage>['tables'][0]['target'][]> {
  const apps = fromPackageRoot('dist/apps');
  for (const file of await readdir(apps, { recursive: true })) {
    if (file.endsWith('.entity.js')) await import(pathToFileURL(join(apps, file)).href);
  }
  return getMetadataArgsStorage().tables.map(({ target }) => target);
}

/** Only TypeORM's own records of views and generated columns have parameters, and those are text. */
function plainSql({ query, parameters }: { query: string; parameters?: unknown }): string {
  if (!Array.isArray(parameters)) return query;
  return query.replace(/\$(\d+)/g, (_, place: string) => pg.escapeLiteral(parameters[Number(place) - 1]));
}
