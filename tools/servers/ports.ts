import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/** Whether another program already listens there. */
export async function isPortTaken(port: number, host = LOOPBACK): Promise<boolean> {
  const server = createServer().listen(port, host);
  try {
    await once(server, 'listening');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return true;
    throw error;
  }
  await once(server.close(), 'close');
  return false;
}

/** A free port below the range of outgoing connections, so that none of those takes it while a server starts. */
export async function freePort(): Promise<number> {
  // 10080 is the highest of the ports that browsers and fetch refuse to connect to.
  const port = randomInt(10_081, 32_000);
  return (await isPortTaken(port)) ? freePort() : port;
}
