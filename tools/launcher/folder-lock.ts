import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { LOCAL_FOLDER } from '../servers/local-folder.js';
import { readRecord } from './records.js';

// A socket, because unlike a recorded process id it cannot seem alive after a crash or a reboot.
const SOCKET = join(LOCAL_FOLDER, 'launcher.sock');

/** Keeps a second launcher away from this folder's data, and returns the function that lets go. */
export async function lockFolder(): Promise<() => void> {
  if (await isHeld()) {
    const url = readRecord('running')?.url;
    throw new Error(
      `A service is already running from this folder${url ? `, at ${url}` : ''}. Stop it with Ctrl-C first.`,
    );
  }
  rmSync(SOCKET, { force: true });
  const server = createServer((socket) => socket.destroy()).listen(SOCKET);
  await once(server, 'listening');
  return () => server.close();
}

async function isHeld(): Promise<boolean> {
  const socket = connect(SOCKET);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
