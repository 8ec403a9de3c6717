import { isIPv6 } from 'node:net';
import { startLine } from '../invocation.js';
import { LOOPBACK } from '../servers/ports.js';
import { readRecord } from './records.js';

const DEFAULT_PORT = 3000;

export interface RunningService {
  url: string;
  adminKey: string;
}

interface Address {
  host: string;
  port: number;
  url: string;
}

/** Where `HOST` and `PORT` put the service. */
export function serviceAddress(): Address {
  const host = process.env.HOST || LOOPBACK;
  const port = Number(process.env.PORT || DEFAULT_PORT);
  if (!Number.isInteger(port) || port < 1 || port > 65_535) {
    throw new Error(`PORT must be a number from 1 to 65535, not "${process.env.PORT}".`);
  }
  const reachable = host === '0.0.0.0' || host === '::' ? LOOPBACK : host;
  return { host, port, url: `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}` };
}

/** The service that the environment names, or else the one started from this folder. */
export function runningService(): RunningService {
  const started = readRecord('running');
  const adminKey = process.env.ADMIN_API_KEY || started?.adminKey;
  if (!adminKey) {
    throw new Error(
      `No service is running from this folder. Start one with "${startLine()}", or name one with HOST, PORT and ADMIN_API_KEY.`,
    );
  }
  return {
    url: started && !process.env.PORT && !process.env.HOST ? started.url : serviceAddress().url,
    adminKey,
  };
}
