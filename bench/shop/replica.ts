import { resolve } from 'node:path';
import { Child } from '../../tools/servers/child.js';
import { freePort, LOOPBACK } from '../../tools/servers/ports.js';
import type { Shop } from './shop.js';

export interface Replica {
  url: string;
  stop(): Promise<void>;
}

/** Runs the built service as production would, behind a proxy, with a rate limit that refuses nobody. */
export async function startReplica(shop: Omit<Shop, 'url'>, env: NodeJS.ProcessEnv = {}): Promise<Replica> {
  const port = await freePort();
  const url = `http://${LOOPBACK}:${port}`;
  const service = new Child([process.execPath, 'apps/product-service/src/main.js'], {
    name: 'The service',
    cwd: resolve('dist'),
    env: {
      PORT: String(port),
      DATABASE_URL: shop.postgresUrl,
      REDIS_URL: shop.redisUrl,
      REDIS_NAMESPACE: shop.namespace,
      ADMIN_API_KEY: shop.adminKey,
      JWT_SECRET: shop.jwtSecret,
      RATE_LIMIT_PER_MINUTE: '100000000',
      TRUST_PROXY: LOOPBACK,
      LOG_LEVEL: 'warn',
      ...env,
    },
    // Warnings and errors only.
    onOutput: (text) => process.stderr.write(text.replaceAll(/^\{"level":"log".*\n/gm, '')),
  });
  await service.ready(() => fetch(`${url}/health/live`));
  return { url, stop: () => service.stop() };
}
