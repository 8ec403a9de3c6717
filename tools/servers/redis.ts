import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { binaryServer } from './binary-server.js';
import { Child } from './child.js';
import { LOOPBACK } from './ports.js';
import type { Server, ServerOptions } from './server.js';

export function redisUrl({ port, password }: ServerOptions): string {
  return `redis://${password ? `:${password}@` : ''}${LOOPBACK}:${port}`;
}

/** A Redis or Valkey run from `program`. It evicts nothing and keeps an append-only file, so it fits both roles. */
export function redisFromBinary(program: string, options: ServerOptions): Server {
  const url = redisUrl(options);
  const settings = [
    `bind ${LOOPBACK}`,
    `port ${options.port}`,
    `requirepass "${options.password ?? ''}"`,
    'maxmemory-policy noeviction',
    'save ""',
    'appendonly yes',
    `appendfsync ${options.throwAway ? 'no' : 'everysec'}`,
  ];
  return binaryServer(url, options.folder, async () => {
    // In a file, because any user can read a command line.
    const settingsFile = join(options.folder, 'redis.conf');
    await mkdir(options.folder, { recursive: true, mode: 0o700 });
    await writeFile(settingsFile, settings.join('\n'), { mode: 0o600 });
    const child = new Child([program, settingsFile], { name: 'Redis', cwd: options.folder });
    await child.ready(() => pingRedis(url));
    return child;
  });
}

export async function pingRedis(url: string): Promise<void> {
  const client = new Redis(url, { lazyConnect: true, retryStrategy: () => null, disconnectTimeout: 0 });
  // The same failure rejects `connect`.
  client.on('error', () => {});
  try {
    await client.connect();
    await client.ping();
  } finally {
    client.disconnect();
  }
}
