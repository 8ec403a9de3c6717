import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { installFromCondaForge } from '../../tools/servers/conda.js';
import { findPostgres, findPrograms, majorVersion } from '../../tools/servers/installed.js';
import { LOOPBACK } from '../../tools/servers/ports.js';
import { postgresFromBinaries } from '../../tools/servers/postgres.js';
import { afterFile, cleanUp } from '../support/cleanup.js';
import { prepareRun, throwAway } from '../support/global-setup.js';
import type { Cell } from '../support/redis.js';
import { scratchPath, uniqueName } from '../support/scratch.js';
import { startCluster, startSentinel, startSingle } from '../support/topologies.js';
import { CELLS } from './cells.js';

const POSTGRES_VERSION = 18;
const PASSWORD = 'p@ss:w/rd,%?#';
const SENTINEL_PASSWORD = 'another+one&more';
const START = { single: startSingle, sentinel: startSentinel, cluster: startCluster };

/** The rights that the manual gives a user, so that it cannot drift from what works. */
function documentedRights(user: string) {
  const manual = readFileSync(new URL('../../docs/redis.md', import.meta.url), 'utf8');
  const [, rights] = new RegExp(`^user ${user} on >\\S+ (.*)$`, 'm').exec(manual)!;
  // Every test has a namespace of its own.
  return rights!.replaceAll('shop:*', 'test_*');
}

function obtain(name: string, version: number, find: () => string | undefined) {
  if (!find()) installFromCondaForge(name, version);
  const found = find();
  if (!found) throw new Error(`These tests need ${name} ${version}, or micromamba to install it.`);
  return found;
}

function makeCertificate() {
  const folder = scratchPath();
  mkdirSync(folder);
  afterFile(() => rmSync(folder, { recursive: true }));
  const [certificate, key] = [join(folder, 'certificate.pem'), join(folder, 'key.pem')];
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:${LOOPBACK}`;
  execFileSync('openssl', [...request.split(' '), '-out', certificate, '-keyout', key], { stdio: 'pipe' });
  return { certificate, key };
}

async function startCell({ topology, server }: (typeof CELLS)[number], tls: Cell['tls']): Promise<Cell> {
  const program = obtain(server.program, server.version, () =>
    findPrograms([server.program]).find((found) => majorVersion(found) === server.version),
  );
  const { url } = await START[topology]({
    program,
    tls,
    password: uniqueName('admin'),
    // A busy machine must not cause a failover.
    failAfterMs: 30_000,
    replicas: 0,
    settings: [`user shop on >${PASSWORD} ${documentedRights('shop')}`],
    sentinelSettings: [`user finder on >${SENTINEL_PASSWORD} ${documentedRights('finder')}`],
  });
  const sentinelLogin = `?sentinelUsername=finder&sentinelPassword=${encodeURIComponent(SENTINEL_PASSWORD)}`;
  const restricted = url.replace(/\/\/.*@/, `//shop:${encodeURIComponent(PASSWORD)}@`);
  return { program, tls, adminUrl: url, url: restricted + (topology === 'sentinel' ? sentinelLogin : '') };
}

/** Starts Postgres and each chosen cell's Redis, which speaks only TLS and is used by a restricted user. */
export default async function setUp(root: TestProject) {
  prepareRun(root);
  try {
    const tls = makeCertificate();
    process.env.NODE_EXTRA_CA_CERTS = tls.certificate;
    const bin = obtain('postgresql', POSTGRES_VERSION, () => findPostgres(POSTGRES_VERSION));
    const postgres = postgresFromBinaries(bin, { ...(await throwAway()), password: uniqueName('test') });
    afterFile(() => postgres.discard());
    await postgres.start();
    root.provide('postgresUrl', postgres.url);
    for (const project of root.vitest.projects) {
      const cell = await startCell(
        CELLS.find(({ name }) => name === project.name)!,
        tls,
      );
      project.provide('cell', cell);
      project.provide('redisUrl', cell.url);
    }
  } catch (error) {
    await cleanUp();
    throw error;
  }
  return cleanUp;
}
