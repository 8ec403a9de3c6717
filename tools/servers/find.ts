import { existsSync } from 'node:fs';
import { OLDEST_POSTGRES } from '../../libs/platform/src/database/oldest-version.js';
import { OLDEST_REDIS } from '../../libs/redis/src/core/oldest-version.js';
import { canCompose, composeServer, isComposed } from './compose.js';
import { installFromCondaForge } from './conda.js';
import { findPostgres, findRedis } from './installed.js';
import { dataVersion, pingPostgres, postgresFromBinaries, postgresUrl } from './postgres.js';
import { pingRedis, redisFromBinary, redisUrl } from './redis.js';
import type { Server, ServerOptions } from './server.js';

// Sources are tried in order: installed programs, Docker, conda-forge. Once there is data, a server stays on
// its side of Docker, or the data would seem to have vanished.

const PREFERRED_POSTGRES = 18;
const PREFERRED_REDIS = 8;

/** A Postgres from the first source that has one. It is not started yet. */
export function localPostgres(options: ServerOptions): Server {
  const needed = dataVersion(options.folder);
  const installed = findPostgres(needed);
  if (isComposed(options.folder) || (!installed && !needed && canCompose())) {
    return composeServer('postgres', options, postgresUrl(options), pingPostgres);
  }
  const version = needed ?? PREFERRED_POSTGRES;
  if (!installed) installFromCondaForge('postgresql', version);
  const bin = installed ?? findPostgres(needed);
  if (bin) return postgresFromBinaries(bin, options);
  throw notInstalled(
    needed ? `Postgres ${needed}, which wrote ${options.folder},` : `Postgres ${OLDEST_POSTGRES} or later`,
    { apt: needed ? `postgresql-${needed}` : 'postgresql', brew: `postgresql@${version}` },
  );
}

/** A Redis from the first source that has one. It is not started yet. */
export function localRedis(options: ServerOptions): Server {
  const installed = findRedis();
  if (isComposed(options.folder) || (!installed && !existsSync(options.folder) && canCompose())) {
    return composeServer('redis-state', options, redisUrl(options), pingRedis);
  }
  if (!installed) installFromCondaForge('redis-server', PREFERRED_REDIS);
  const program = installed ?? findRedis();
  if (program) return redisFromBinary(program, options);
  throw notInstalled(`Redis ${OLDEST_REDIS} or later`, { apt: 'redis-server', brew: 'redis' });
}

function notInstalled(server: string, packages: { apt: string; brew: string }): Error {
  const command =
    process.platform === 'darwin' ? `brew install ${packages.brew}` : `sudo apt install ${packages.apt}`;
  return new Error(`${server} was not found. Install it, then try again:\n\n  ${command}\n`);
}
