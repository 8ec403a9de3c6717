import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance } from 'fastify';

// Only the headers that protect an API and its docs page. `useSecurityHeaders()` sends a dozen, by a
// slower path, on every cached read.
const DEFAULT_HEADERS = {
  'cache-control': 'private, no-store',
  'content-security-policy':
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
  'strict-transport-security': 'max-age=31536000',
  'x-content-type-options': 'nosniff',
};

/** Starts every response private and locked down. A route may replace any of these headers. */
export function setDefaultHeaders(fastify: FastifyInstance): void {
  fastify.addHook('onRequest', (request, reply, done) => {
    reply.headers(DEFAULT_HEADERS).header('x-request-id', request.id);
    done();
  });
}

/** Lets pages on `origins` call the API and read the headers that it documents. */
export function allowOrigins(app: NestFastifyApplication, origins: string[]): void {
  if (origins.length === 0) return;
  app.enableCors({
    origin: origins,
    methods: ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'],
    exposedHeaders: ['RateLimit', 'RateLimit-Policy', 'Retry-After', 'ETag', 'X-Request-Id'],
    maxAge: 7200,
    // A strict refusal would be plain text rather than a problem.
    strictPreflight: false,
  });
}
