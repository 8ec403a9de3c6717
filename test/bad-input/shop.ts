import { LOOPBACK } from '../../tools/servers/ports.js';
import { httpClient } from '../support/http.js';
import { startService } from '../support/service.js';
import { JWT_SECRET } from '../support/shoppers.js';

export const STOREFRONT_API_KEY = 'a-storefront-key-of-thirty-two-characters';

export const startShop = () => startService({ JWT_SECRET, STOREFRONT_API_KEY, TRUST_PROXY: LOOPBACK });

/** Calls under /v1, and resolves with the body of a request that must succeed. */
export function succeeding(url: string, headers: Record<string, string>) {
  return async (method: string, path: string, body?: unknown) => {
    const reply = await httpClient(url, headers)(method, `/v1/${path}`, { body });
    if (reply.status >= 300) throw new Error(`${method} ${path} failed: ${JSON.stringify(reply.body)}`);
    return reply.body;
  };
}
