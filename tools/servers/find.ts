import { findPostgres, findRedis } from './installed.js';
import { postgresFromBinaries } from './postgres.js';
import { redisFromBinary } from './redis.js';
import type { Server, ServerOptions } from './server.js';

/** A Postgres from the first source that has one. It is not started yet. */
export async function localPostgres(options: ServerOptions): Promise<Server> {
  const bin = findPostgres();
  if (!bin) throw new Error('Postgres is not installed. Run: sudo apt install postgresql');
  return postgresFromBinaries(bin, options);
}

/** A Redis from the first source that has one. It is not started yet. */
export async function localRedis(options: ServerOptions): Promise<Server> {
  const program = findRedis();
  if (!program) throw new Error('Redis is not installed. Run: sudo apt install redis-server');
  return redisFromBinary(program, options);
}
