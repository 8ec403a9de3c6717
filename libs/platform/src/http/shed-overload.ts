import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Problem } from './problem.js';

const MAX_BODY_BYTES_IN_FLIGHT = 128 * 1024 * 1024;
/** Longer than any wait for Postgres or Redis. A route that takes over the raw response never gives its place back. */
const PLACE_EXPIRY_MS = 60_000;

/**
 * Answers 503 at once while too many requests, or bytes of their bodies, are being worked on. A request counts
 * from when its body has arrived, so a slow sender holds no place, until its reply is ready, so a caller that
 * hangs up frees none.
 */
export function shedOverload(fastify: FastifyInstance, maxRequests: number): void {
  const overloaded = new Problem(503, 'overloaded', 'The service has too much in hand. Try again shortly.');
  const places = new Map<FastifyRequest, { bytes: number; takenAt: number }>();
  let bytesInFlight = 0;

  function leave(request: FastifyRequest): void {
    bytesInFlight -= places.get(request)?.bytes ?? 0;
    places.delete(request);
  }

  function hasRoom(bytes: number): boolean {
    return places.size < maxRequests && bytesInFlight + bytes <= MAX_BODY_BYTES_IN_FLIGHT;
  }

  function freeExpiredPlaces(): void {
    for (const [request, { takenAt }] of places) {
      if (performance.now() - takenAt < PLACE_EXPIRY_MS) return;
      leave(request);
    }
  }

  fastify.addHook('preValidation', (request, _reply, done) => {
    const bytes = request.jsonBytes;
    if (!hasRoom(bytes)) freeExpiredPlaces();
    // Health checks and metrics matter most under overload.
    if (!hasRoom(bytes)) return done(request.routeOptions.url?.startsWith('/v1/') ? overloaded : undefined);
    places.set(request, { bytes, takenAt: performance.now() });
    bytesInFlight += bytes;
    done();
  });
  fastify.addHook('onSend', (request, _reply, _payload, done) => {
    leave(request);
    done();
  });
}
