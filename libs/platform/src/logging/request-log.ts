import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { Logger } from '@nestjs/common';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { OutageLog } from '@hotshelf/redis';

const SLOW_REQUEST_MS = 1000;
const MAX_LOGGED_PATH_LENGTH = 300;
const PERSONAL_ROUTES = '/v1/me/';
const WELL_FORMED_ID = /^[\w.:-]{1,128}$/;

/** The caller's `X-Request-Id` if it is safe to repeat in headers and logs, else a new one. */
export function requestId({ headers }: IncomingMessage): string {
  const given = headers['x-request-id'];
  return typeof given === 'string' && WELL_FORMED_ID.test(given) ? given : randomUUID();
}

/** Logs each finished request, without its headers, query or body: they hold secrets and personal data. */
export function logRequests(fastify: FastifyInstance): void {
  const logger = new Logger('Request');
  const slowness = new OutageLog('Slow requests');
  const logsEverything = Logger.isLevelEnabled('debug');

  fastify.addHook('onResponse', (request, reply, done) => {
    const level = levelOf(request, reply);
    if (level !== 'debug' || logsEverything) {
      logger[level](describe(request), {
        requestId: request.id,
        status: reply.statusCode,
        durationMs: Math.round(reply.elapsedTime),
      });
    }
    if (reply.elapsedTime >= SLOW_REQUEST_MS && reply.statusCode !== 503) {
      slowness.stumbled(
        `${describe(request)} took ${Math.round(reply.elapsedTime)} ms (request ${request.id}).`,
      );
    }
    done();
  });
}

/** A personal route is named by its template, since its path may hold a shopper's id, which may be an email address. */
function describe({ method, url, routeOptions }: FastifyRequest): string {
  const path = url.slice(0, MAX_LOGGED_PATH_LENGTH).replace(/[?#].*/, '');
  const isPersonal = (routeOptions.url ?? path).startsWith(PERSONAL_ROUTES);
  return `${method} ${isPersonal ? (routeOptions.url ?? `${PERSONAL_ROUTES}*`) : path}`;
}

function levelOf({ method }: FastifyRequest, reply: FastifyReply): 'debug' | 'log' | 'warn' {
  const status = reply.statusCode;
  // A flood that is refused must not become a flood in the log.
  if (status === 429 || status === 503) return 'debug';
  if (status >= 500) return 'warn';
  const isRead = method === 'GET' || method === 'HEAD' || method === 'OPTIONS';
  return isRead && status < 400 ? 'debug' : 'log';
}
