import { inject, TestRunner } from 'vitest';
import { localRedis } from '../../tools/servers/find.js';
import { freePort } from '../../tools/servers/ports.js';
import { afterFile } from './cleanup.js';
import { scratchPath, uniqueName } from './scratch.js';

/** One server on one topology, in `npm run test:topologies`. */
export interface Cell {
  program: string;
  tls: { certificate: string; key: string };
  /** For a user with only the documented rights. */
  url: string;
  adminUrl: string;
}

declare module 'vitest' {
  interface ProvidedContext {
    cell?: Cell;
  }
}

/** The Redis that all test files share. Stay inside a `uniqueNamespace()`, and never flush it. */
export const sharedRedisUrl = () => inject('redisUrl');

/** The same Redis, for a user with every right. */
export const sharedAdminUrl = () => inject('cell')?.adminUrl ?? sharedRedisUrl();

export const uniqueNamespace = () => uniqueName('test');

/** A Redis of the test's own, to stop, freeze or flush. Its data survives `stop` and `start`. */
export async function startRedis() {
  if (inject('cell')) TestRunner.getCurrentTest()?.context.skip('it has a Redis of its own');
  const port = await freePort();
  const server = localRedis({ folder: scratchPath(), port, throwAway: true });
  afterFile(() => server.discard());
  await server.start();
  return { ...server, port };
}
