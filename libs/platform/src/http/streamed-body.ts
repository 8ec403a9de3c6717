import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBody, ApiConsumes } from '@nestjs/swagger';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { decoratingMethod } from './decorating-method.js';
import { Problem } from './problem.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    streamsBody?: boolean;
  }
}

const BYTES = 'application/octet-stream';

/**
 * Gives the body as a `Readable` of bytes, whatever its content type. Nothing is read before the guards
 * have passed. Past `maxBytes` the answer is 413: at once if the length is declared, else from the stream.
 */
export const StreamedBody: (options: { maxBytes: number }) => ParameterDecorator = createParamDecorator(
  ({ maxBytes }: { maxBytes: number }, context: ExecutionContext) => {
    const { raw } = context.switchToHttp().getRequest<FastifyRequest>();
    if (Number(raw.headers['content-length']) > maxBytes) throw tooLarge(maxBytes);
    return Readable.from(readUpTo(maxBytes, raw), { objectMode: false });
  },
  [
    decoratingMethod(
      RouteConfig({ streamsBody: true }),
      ApiConsumes(BYTES),
      ApiBody({ schema: { type: 'string', format: 'binary' } }),
    ),
  ],
);

/** Leaves the body of a route with `@StreamedBody()` unread. Any other route takes JSON or answers 415. */
export function allowStreamedBodies(fastify: FastifyInstance): void {
  fastify.addHook('onRoute', (route) => {
    if (!route.config?.streamsBody) return;
    // Fastify picks a parser by content type alone, so an upload must not look like JSON.
    route.preParsing = (request, _reply, payload, done) => {
      request.raw.headers['content-type'] = BYTES;
      done(null, payload);
    };
  });
  fastify.addContentTypeParser('*', (request, _payload, done) => {
    const { 'content-length': length = '0', 'transfer-encoding': encoding } = request.headers;
    const isEmpty = length === '0' && encoding === undefined;
    if (request.routeOptions.config.streamsBody || request.is404 || isEmpty) done(null);
    else
      done(new Problem(415, 'unsupported_media_type', 'Send the body with Content-Type: application/json.'));
  });
}

async function* readUpTo(maxBytes: number, request: IncomingMessage): AsyncGenerator<Buffer> {
  let receivedBytes = 0;
  try {
    // Destroying the request would close the socket before the refusal is sent.
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      receivedBytes += chunk.length;
      if (receivedBytes > maxBytes) break;
      yield chunk;
    }
  } catch {
    throw new Problem(400, 'upload_interrupted', 'The upload ended early. Send it again.');
  } finally {
    request.resume();
  }
  if (receivedBytes > maxBytes) throw tooLarge(maxBytes);
}

function tooLarge(maxBytes: number): Problem {
  return new Problem(
    413,
    'payload_too_large',
    `The body is over ${maxBytes} bytes. Send it in smaller parts.`,
  );
}
