import { fileURLToPath } from 'node:url';
import { fastifyStatic } from '@fastify/static';
import { Module, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';

/** Where `npm run build` puts the page, seen from this file's place under dist/. */
const BUILT_PAGE = new URL('../../../../apps/storefront/dist/', import.meta.url);

const PAGE_HEADERS = {
  'cache-control': 'no-cache',
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    // A catalog's images stay on their own hosts.
    "img-src 'self' https:",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join('; '),
  'referrer-policy': 'no-referrer',
};

/** They would come from index.html's size and date, which two releases may share. */
const NO_VALIDATORS = { cacheControl: false, etag: false, lastModified: false };

/** Serves the page at `/`. Its files go straight on Fastify, outside `/v1` and the OpenAPI document. */
@Module({})
export class StorefrontModule implements OnModuleInit {
  constructor(private readonly host: HttpAdapterHost) {}

  onModuleInit(): void {
    this.host.httpAdapter.getInstance<FastifyInstance>().register(async (scope) => {
      // An asset's name holds a hash of its content, so it never changes.
      await scope.register(fastifyStatic, {
        root: fileURLToPath(new URL('assets/', BUILT_PAGE)),
        prefix: '/assets/',
        index: false,
        immutable: true,
        maxAge: '1y',
      });
      scope.get('/', (_request, reply) =>
        reply.headers(PAGE_HEADERS).sendFile('index.html', fileURLToPath(BUILT_PAGE), NO_VALIDATORS),
      );
    });
  }
}
