import { randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { Child } from '../../tools/servers/child.js';
import { freePort, LOOPBACK } from '../../tools/servers/ports.js';
import { queryOnce } from '../../tools/servers/postgres.js';
import { afterFile } from './cleanup.js';
import { httpClient } from './http.js';
import { createDatabase } from './postgres.js';
import { sharedRedisUrl, uniqueNamespace } from './redis.js';

const DIST = fileURLToPath(new URL('../../dist/', import.meta.url));

/** Settings by variable name. `undefined` unsets one of the defaults. */
type Environment = Record<string, string | undefined>;

export type Service = Awaited<ReturnType<typeof startService>>;

/** Runs the built service on a new database, a new namespace and a free port, until the test file ends. */
export async function startService(overrides: Environment = {}) {
  const env = {
    HOST: LOOPBACK,
    PORT: String(await freePort()),
    DATABASE_URL: overrides.DATABASE_URL ?? (await createDatabase()),
    REDIS_URL: sharedRedisUrl(),
    REDIS_NAMESPACE: uniqueNamespace(),
    ADMIN_API_KEY: randomBytes(24).toString('hex'),
    RATE_LIMIT_PER_MINUTE: '100000',
    ...overrides,
  };
  const url = `http://${LOOPBACK}:${env.PORT}`;
  // Neither the developer's environment nor their .env file reaches the service.
  const child = new Child([process.execPath, '--enable-source-maps', 'apps/product-service/src/main.js'], {
    name: 'The service',
    cwd: DIST,
    env,
  });
  const kill = async (signal: NodeJS.Signals = 'SIGKILL') => {
    child.signal(signal);
    return signal === 'SIGSTOP' || signal === 'SIGCONT' ? null : child.exited;
  };
  afterFile(kill);
  await child.ready(async () => (await fetch(`${url}/health/live`)).arrayBuffer());

  return {
    url,
    env,
    adminKey: env.ADMIN_API_KEY,
    request: httpClient(url),
    admin: httpClient(url, { authorization: `Bearer ${env.ADMIN_API_KEY}` }),
    /** What the process has written so far, as text. */
    logs: () => child.output,
    /** Resolves with the rows. */
    sql: (text: string, parameters?: unknown[]) => queryOnce<any>(env.DATABASE_URL, text, parameters),
    /** Another process on the same database and namespace. */
    replica: async (more: Environment = {}) =>
      startService({ ...env, PORT: String(await freePort()), ...more }),
    /** Sends a signal. Unless that only pauses or resumes the process, resolves with its exit code. */
    kill,
    stop: () => child.stop(),
  };
}
