import { inject } from 'vitest';
import { queryOnce, withDatabase } from '../../tools/servers/postgres.js';
import { uniqueName } from './scratch.js';

/** The URL of a new, empty database on the run's Postgres. */
export async function createDatabase() {
  const name = uniqueName('test');
  await queryOnce(inject('postgresUrl'), `CREATE DATABASE ${name}`);
  return withDatabase(inject('postgresUrl'), name);
}
