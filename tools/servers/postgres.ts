import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { chown, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { binaryServer } from './binary-server.js';
import { Child } from './child.js';
import { LOOPBACK } from './ports.js';
import type { Server, ServerOptions } from './server.js';

/** Postgres refuses to run as root, so root runs it as "nobody". */
export const postgresUser = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

/** Where throw-away data goes. Root's own temporary folder may be closed to the user that runs Postgres. */
export const TEMPORARY_FOLDER = postgresUser ? '/tmp' : tmpdir();

const ROLE = 'hotshelf';
const SPAWN_OPTIONS = { ...postgresUser, cwd: '/', env: { PATH: process.env.PATH, LC_ALL: 'C' } };
const THROW_AWAY_SETTINGS = ['fsync=off', 'synchronous_commit=off', 'full_page_writes=off'];

export function postgresUrl({ port, password }: ServerOptions): string {
  return `postgres://${ROLE}:${password}@${LOOPBACK}:${port}/postgres`;
}

/** The URL of another database on the same server. */
export function withDatabase(url: string, database: string): string {
  return new URL(`/${database}`, url).href;
}

/** Runs one statement on a connection of its own. */
export async function queryOnce<Row extends pg.QueryResultRow>(
  url: string,
  sql: string,
  parameters?: unknown[],
): Promise<Row[]> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 10_000 });
  await client.connect();
  try {
    return (await client.query<Row>(sql, parameters)).rows;
  } finally {
    await client.end();
  }
}

export async function pingPostgres(url: string): Promise<void> {
  await queryOnce(url, 'SELECT 1');
}

/** The major version that wrote the data in `folder`: no other can read it. */
export function dataVersion(folder: string): number | undefined {
  const file = join(folder, 'data', 'PG_VERSION');
  return existsSync(file) ? Number(readFileSync(file, 'utf8')) : undefined;
}

/** A Postgres run from the programs in the folder `bin`. */
export function postgresFromBinaries(bin: string, options: ServerOptions): Server {
  const url = postgresUrl(options);
  const data = join(options.folder, 'data');
  const settings = [
    `listen_addresses=${LOOPBACK}`,
    `port=${options.port}`,
    'unix_socket_directories=',
    ...(options.throwAway ? [...THROW_AWAY_SETTINGS, 'max_connections=400'] : []),
  ];
  return binaryServer(url, options.folder, async () => {
    if (!existsSync(data)) await createCluster(bin, data, options);
    const child = new Child(
      [join(bin, 'postgres'), '-D', data, ...settings.flatMap((line) => ['-c', line])],
      {
        ...SPAWN_OPTIONS,
        name: 'Postgres',
        stopSignal: 'SIGINT',
      },
    );
    await child.ready(() => pingPostgres(url));
    return child;
  });
}

/** Works beside `data` and renames at the end, so that an interruption leaves no half-made cluster. */
async function createCluster(bin: string, data: string, options: ServerOptions): Promise<void> {
  const draft = `${data}.new`;
  const passwordFile = join(options.folder, 'password');
  await mkdir(options.folder, { recursive: true, mode: 0o700 });
  await rm(draft, { recursive: true, force: true });
  await writeFile(passwordFile, `${options.password}\n`, { mode: 0o600 });
  if (postgresUser) {
    for (const path of [passwordFile, options.folder]) await chown(path, postgresUser.uid, postgresUser.gid);
  }
  await promisify(execFile)(
    join(bin, 'initdb'),
    [
      `--pgdata=${draft}`,
      `--username=${ROLE}`,
      `--pwfile=${passwordFile}`,
      '--auth=scram-sha-256',
      '--encoding=UTF8',
      `--locale=${process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8'}`,
      ...(options.throwAway ? ['--no-sync'] : []),
    ],
    SPAWN_OPTIONS,
  );
  await rm(passwordFile);
  await rename(draft, data);
}
