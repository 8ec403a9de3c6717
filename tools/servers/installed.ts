import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { OLDEST_POSTGRES } from '../../libs/platform/src/database/oldest-version.js';
import { OLDEST_REDIS } from '../../libs/redis/src/core/oldest-version.js';

/** Debian, Homebrew and the RPM packages keep Postgres off the PATH, one folder per version. */
const POSTGRES_HOMES = [
  { parent: '/usr/lib/postgresql', prefix: '' },
  { parent: '/opt/homebrew/opt', prefix: 'postgresql' },
  { parent: '/usr/local/opt', prefix: 'postgresql' },
  { parent: '/usr', prefix: 'pgsql-' },
];

/** Every program with one of these names, in the PATH or in `folders`. */
export function findPrograms(names: string[], folders = process.env.PATH?.split(delimiter) ?? []): string[] {
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).filter(existsSync);
}

/** The folder of a Postgres recent enough; with `major`, of exactly that version. */
export function findPostgres(major?: number): string | undefined {
  const versionedFolders = POSTGRES_HOMES.filter(({ parent }) => existsSync(parent)).flatMap(
    ({ parent, prefix }) =>
      readdirSync(parent)
        .filter((name) => name.startsWith(prefix))
        .map((name) => join(parent, name, 'bin'))
        .reverse(),
  );
  return [...findPrograms(['postgres']), ...findPrograms(['postgres'], versionedFolders)]
    .map((program) => dirname(realpathSync(program)))
    .filter((bin) => existsSync(join(bin, 'initdb')))
    .find((bin) => {
      const version = majorVersion(join(bin, 'postgres'));
      return major ? version === major : version >= OLDEST_POSTGRES;
    });
}

/** A Redis or Valkey server recent enough. */
export function findRedis(): string | undefined {
  return findPrograms(['redis-server', 'valkey-server']).find(
    (program) => majorVersion(program) >= OLDEST_REDIS,
  );
}

export function majorVersion(program: string): number {
  return Number(/\d+/.exec(execFileSync(program, ['--version'], { encoding: 'utf8' }))?.[0]);
}
