import { SignJWT } from 'jose';
import { LOOPBACK } from '../../tools/servers/ports.js';
import { httpClient } from '../support/http.js';
import { startService } from '../support/service.js';

const JWT_SECRET = 'a-secret-of-thirty-two-characters-or-more';
export const STOREFRONT_API_KEY = 'a-storefront-key-of-thirty-two-characters';

export const startShop = () => startService({ JWT_SECRET, STOREFRONT_API_KEY, TRUST_PROXY: LOOPBACK });

export async function signedIn(sub: string) {
  const token = await new SignJWT({ sub }).setProtectedHeader({ alg: 'HS256' }).sign(Buffer.from(JWT_SECRET));
  return { authorization: `Bearer ${token}` };
}

/** Calls under /v1, and resolves with the body of a request that must succeed. */
export function succeeding(url: string, headers: Record<string, string>) {
  return async (method: string, path: string, body?: unknown) => {
    const reply = await httpClient(url, headers)(method, `/v1/${path}`, { body });
    if (reply.status >= 300) throw new Error(`${method} ${path} failed: ${JSON.stringify(reply.body)}`);
    return reply.body;
  };
}
