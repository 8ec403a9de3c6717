import { inject } from 'vitest';
import { localPostgres } from '../../tools/servers/find.js';
import { freePort } from '../../tools/servers/ports.js';
import { queryOnce, withDatabase } from '../../tools/servers/postgres.js';
import { afterFile } from './cleanup.js';
import { scratchPath, uniqueName } from './scratch.js';

/** The URL of a new, empty database on the run's Postgres. */
export async function createDatabase() {
  const name = uniqueName('test');
  await queryOnce(inject('postgresUrl'), `CREATE DATABASE ${name}`);
  return withDatabase(inject('postgresUrl'), name);
}

/** A Postgres of the test's own, to stop and start. Its data survives that. */
export async function startPostgres() {
  const server = localPostgres({
    folder: scratchPath(),
    port: await freePort(),
    password: uniqueName('test'),
    throwAway: true,
  });
  afterFile(() => server.discard());
  await server.start();
  return server;
}
