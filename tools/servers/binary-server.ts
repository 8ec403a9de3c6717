import { rm } from 'node:fs/promises';
import type { Child } from './child.js';
import type { Server } from './server.js';

/** A server that runs as our own child process. `launch` resolves once it answers. */
export function binaryServer(url: string, folder: string, launch: () => Promise<Child>): Server {
  let child: Child | undefined;
  return {
    url,
    async start() {
      child = await launch();
    },
    stop: async () => child?.stop(),
    freeze: async () => child?.signal('SIGSTOP'),
    thaw: async () => child?.signal('SIGCONT'),
    async discard() {
      await child?.stop();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
