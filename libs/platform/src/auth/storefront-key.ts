import { isIP } from 'node:net';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { RateLimitRule } from '@hotshelf/redis';
import { Problem } from '../http/problem.js';
import { Secret } from './secret.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set when a storefront's server sent its key. `ip` is then the shopper's address, if it gave one. */
    storefront?: { address: string; isSiteBuild: boolean };
  }
}

/** A site build fetches the whole catalog, so it gets the allowance of this many shoppers. */
const SITE_BUILD_FACTOR = 100;

/** The limit that all storefront routes share. */
export const STOREFRONT_LIMIT: RateLimitRule<FastifyRequest> = {
  name: 'storefront',
  algorithm: 'token-bucket',
  window: '1m',
  shared: true,
  limit: ({ server, storefront }) =>
    server.settings.rateLimitPerMinute * (storefront?.isSiteBuild ? SITE_BUILD_FACTOR : 1),
  by: ({ storefront }) => (storefront?.isSiteBuild ? 'site-build' : undefined),
};

/**
 * Lets a server-rendered storefront speak for its shoppers. A wrong key makes an ordinary client, so that
 * guesses stay within that client's rate limit.
 */
export function acceptStorefrontKey(fastify: FastifyInstance, key: string | undefined): void {
  if (key === undefined) return;
  const secret = new Secret(key);
  fastify.addHook('onRequest', (request, _reply, done) => {
    const { 'x-storefront-key': guess, 'x-shopper-address': shopperAddress } = request.headers;
    if (typeof guess !== 'string' || !secret.matches(guess)) return done();
    request.storefront = { address: request.ip, isSiteBuild: shopperAddress === undefined };
    if (shopperAddress === undefined) return done();
    if (!isIP(String(shopperAddress))) {
      return done(
        Problem.invalid([{ field: 'X-Shopper-Address', message: 'must be one IPv4 or IPv6 address' }]),
      );
    }
    Object.defineProperty(request, 'ip', { value: shopperAddress });
    done();
  });
}
