import { inject } from 'vitest';
import { localRedis } from '../../tools/servers/find.js';
import { freePort } from '../../tools/servers/ports.js';
import { afterFile } from './cleanup.js';
import { scratchPath, uniqueName } from './scratch.js';

/** The Redis that all test files share. Stay inside a `uniqueNamespace()`, and never flush it. */
export const sharedRedisUrl = () => inject('redisUrl');

export const uniqueNamespace = () => uniqueName('test');

/** A Redis of the test's own, to stop, freeze or flush. Its data survives `stop` and `start`. */
export async function startRedis() {
  const port = await freePort();
  const server = localRedis({ folder: scratchPath(), port, throwAway: true });
  afterFile(() => server.discard());
  await server.start();
  return { ...server, port };
}
