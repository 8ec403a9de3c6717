import { execFile, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { fromPackageRoot } from '../package-root.js';
import { Child } from './child.js';
import type { Server, ServerOptions } from './server.js';

const projectFile = (folder: string): string => join(folder, 'compose-project');

/** Whether Docker has Compose and an engine that answers. */
export function canCompose(): boolean {
  return [['compose', 'version'], ['info']].every(
    (command) => spawnSync('docker', command, { timeout: 10_000 }).status === 0,
  );
}

/** Whether the data that `folder` stands for is in a Docker volume. */
export function isComposed(folder: string): boolean {
  return existsSync(projectFile(folder));
}

/** One service of docker-compose.yml, as a Compose project of its own, whose name is kept in the folder. */
export function composeServer(
  service: 'postgres' | 'redis-state',
  { folder, port, password = '' }: ServerOptions,
  url: string,
  ping: (url: string) => Promise<void>,
): Server {
  if (!isComposed(folder)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(projectFile(folder), `hotshelf-${randomBytes(6).toString('hex')}`);
  }
  const project = readFileSync(projectFile(folder), 'utf8');
  const compose = ['compose', '--file', fromPackageRoot('docker-compose.yml'), '--project-name', project];
  const prefix = service === 'postgres' ? 'POSTGRES' : 'REDIS';
  const env = { ...process.env, [`${prefix}_PORT`]: String(port), [`${prefix}_PASSWORD`]: password };
  const run = async (...command: string[]): Promise<void> => {
    await promisify(execFile)('docker', [...compose, ...command], { env });
  };
  let child: Child | undefined;
  return {
    url,
    async start() {
      console.log(`Starting ${service} with docker compose`);
      // Apart from `up`, so that a slow download does not count as a failure to start.
      await run('create', '--quiet-pull', service);
      child = new Child(['docker', ...compose, 'up', service], { name: `The ${service} container`, env });
      await child.ready(() => ping(url));
    },
    stop: async () => child?.stop(),
    freeze: () => run('pause', service),
    thaw: () => run('unpause', service),
    async discard() {
      await child?.stop();
      await run('down', '--volumes');
      await rm(folder, { recursive: true, force: true });
    },
  };
}
