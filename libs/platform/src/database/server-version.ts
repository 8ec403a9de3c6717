import type { DataSource } from 'typeorm';
import { OLDEST_POSTGRES } from './oldest-version.js';

/** Says so before a migration fails on syntax that the server does not know. */
export async function requireRecentPostgres(dataSource: DataSource): Promise<void> {
  const [{ version }] = await dataSource.query<[{ version: number }]>(
    `SELECT current_setting('server_version_num')::int / 10000 AS version`,
  );
  if (version >= OLDEST_POSTGRES) return;
  throw new Error(
    `DATABASE_URL names Postgres ${version}. Upgrade it to Postgres ${OLDEST_POSTGRES} or later.`,
  );
}
