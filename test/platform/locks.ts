import pg from 'pg';
import { vi } from 'vitest';
import { queryOnce } from '../../tools/servers/postgres.js';

const WAITERS = `pg_stat_activity WHERE datname = current_database() AND wait_event IN ('advisory', 'relation')`;

/** Holds a lock, as a barrier for whoever needs it next. */
export async function holdLock(databaseUrl: string, lockSql: string) {
  const holder = new pg.Client(databaseUrl);
  await holder.connect();
  await holder.query(`BEGIN; ${lockSql}`);
  return {
    reached: () =>
      vi.waitUntil(async () => (await queryOnce(databaseUrl, `SELECT FROM ${WAITERS}`)).length > 0, 15_000),
    /** Postgres would otherwise finish the statement of a client that has died. */
    dropWaiter: () => queryOnce(databaseUrl, `SELECT pg_terminate_backend(pid, 5000) FROM ${WAITERS}`),
    lift: () => holder.end(),
  };
}

/** Stops the next relay that has published a row, just before it records that. Later ones pass. */
export async function holdMarking(databaseUrl: string) {
  await queryOnce(databaseUrl, 'CREATE SEQUENCE markings');
  await queryOnce(
    databaseUrl,
    `CREATE FUNCTION hold_marking() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
       IF current_query() LIKE '%SET epoch%' AND nextval('markings') = 1 THEN PERFORM pg_advisory_xact_lock(1); END IF;
       RETURN NULL;
     END $$`,
  );
  await queryOnce(databaseUrl, 'CREATE TRIGGER hold BEFORE UPDATE ON outbox EXECUTE FUNCTION hold_marking()');
  return holdLock(databaseUrl, 'SELECT pg_advisory_xact_lock(1)');
}
