import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { localPostgres, localRedis } from '../servers/find.js';
import { folderForPostgres, LOCAL_FOLDER } from '../servers/local-folder.js';
import { freePort, isPortTaken } from '../servers/ports.js';
import { queryOnce, withDatabase } from '../servers/postgres.js';
import type { Server } from '../servers/server.js';
import { lastingSecrets, readRecord, writeRecord } from './records.js';

const DATABASE = 'shop';
const LEFTOVER_WAIT_MS = 10_000;

/** The project's own Postgres and where its data lives. */
export async function projectPostgres(): Promise<Server & { folder: string }> {
  const folder = folderForPostgres('postgres');
  const password = lastingSecrets().postgresPassword;
  return { ...localPostgres({ folder, password, port: await lastingPort('postgres') }), folder };
}

export async function projectRedis(): Promise<Server> {
  const folder = resolve(LOCAL_FOLDER, 'redis');
  return localRedis({ folder, password: lastingSecrets().redisPassword, port: await lastingPort('redis') });
}

/** The URL of the shop's database. Creating it is the only thing that calls for the sample catalog. */
export async function shopDatabase(postgres: Server): Promise<string> {
  const found = await queryOnce(postgres.url, 'SELECT FROM pg_database WHERE datname = $1', [DATABASE]);
  if (found.length === 0) {
    writeRecord('sample-pending', true);
    await queryOnce(postgres.url, `CREATE DATABASE ${DATABASE}`);
  }
  return withDatabase(postgres.url, DATABASE);
}

/** The children of a launcher that was killed stop by themselves. This gives them time to. */
export async function waitForLeftovers(): Promise<void> {
  const running = readRecord('running');
  if (!running) return;
  const deadline = performance.now() + LEFTOVER_WAIT_MS;
  for (const port of [Number(new URL(running.url).port), ...Object.values(readRecord('ports') ?? {})]) {
    while ((await isPortTaken(port)) && performance.now() < deadline) await sleep(50);
  }
}

/** The same port as last time if it is free, so that a saved connection in a database tool keeps working. */
async function lastingPort(server: 'postgres' | 'redis'): Promise<number> {
  const ports = readRecord('ports');
  const last = ports?.[server];
  const port = last && !(await isPortTaken(last)) ? last : await freePort();
  writeRecord('ports', { ...ports, [server]: port });
  return port;
}
