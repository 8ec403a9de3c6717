import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException, Logger } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { isRedisUnavailable } from '@hotshelf/redis';
import { isDatabaseUnavailable } from '../database/database-errors.js';
import { logRefusal } from '../outages/outage-logs.js';
import { Problem } from './problem.js';

const PROBLEM_JSON = 'application/problem+json; charset=utf-8';
const logger = new Logger('Problem');

/** Sends every error as problem+json (RFC 9457). */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(error, host.switchToHttp().getResponse());
  }
}

/** Answers with the problem that `error` stands for. An unexpected error's details go only to the log. */
export function sendProblem(error: unknown, reply: FastifyReply): void {
  const requestId = reply.request.id;
  let problem = expectedProblem(error);
  if (!problem) {
    // Only the stack: a failed query's other properties hold its parameters.
    logger.error('Unexpected error', {
      requestId,
      stack: error instanceof Error ? error.stack : String(error),
    });
    problem = new Problem(
      500,
      'internal_error',
      'The request failed on our side. Quote requestId to report it.',
    );
  }

  const status = problem.getStatus();
  if (status === 503) logRefusal(problem.code, error);
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if ((status === 429 || status === 503) && !reply.hasHeader('retry-after')) {
    reply.header('retry-after', Math.max(1, Math.ceil((problem.retryAfterMs ?? 0) / 1000)));
  }
  reply
    .code(status)
    .headers({
      'content-type': PROBLEM_JSON,
      'cache-control': 'private, no-store',
      'x-request-id': requestId,
    })
    .send(serialize(problem, requestId));
}

/** Answers what Node could not parse as HTTP, for which there is a socket and no request. */
export function refuseMalformedRequest(error: { code: string }, socket: Socket): void {
  const problem = malformedRequestProblem(error.code);
  const status = problem.getStatus();
  const body = serialize(problem);
  if (socket.writable) {
    socket.write(
      `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\ncontent-type: ${PROBLEM_JSON}\r\n` +
        `content-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`,
    );
  }
  socket.destroy();
}

function malformedRequestProblem(code: string): Problem {
  switch (code) {
    case 'HPE_HEADER_OVERFLOW':
      return new Problem(431, 'headers_too_large', 'The URL and headers are too large. Send less in them.');
    case 'ERR_HTTP_REQUEST_TIMEOUT':
      return new Problem(408, 'request_timeout', 'The request took too long to arrive. Send it again.');
    default:
      return new Problem(400, 'bad_request', 'The request is not valid HTTP. Check its URL and headers.');
  }
}

function expectedProblem(error: unknown): Problem | undefined {
  if (error instanceof Problem) return error;
  if (error instanceof HttpException) {
    const status = error.getStatus();
    const code = error.errorCode ?? (STATUS_CODES[status] ?? 'error').replaceAll(/\W+/g, '_');
    return new Problem(status, code.toLowerCase(), error.message);
  }
  if (isRedisUnavailable(error)) {
    return new Problem(503, 'redis_unavailable', 'Redis is unavailable. Try again shortly.');
  }
  if (isDatabaseUnavailable(error)) {
    return new Problem(
      503,
      'database_unavailable',
      'The database is busy or unavailable. Try again shortly.',
    );
  }
  return undefined;
}

function serialize(problem: Problem, requestId?: string): string {
  const status = problem.getStatus();
  const { code, message: detail, extra } = problem;
  return JSON.stringify({ ...extra, title: STATUS_CODES[status], status, code, detail, requestId });
}
