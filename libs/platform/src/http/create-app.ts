import { HttpException, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyError, FastifyInstance, FastifyReply } from 'fastify';
import { acceptStorefrontKey } from '../auth/storefront-key.js';
import type { Settings } from '../config/settings.js';
import { JsonLogger } from '../logging/json-logger.js';
import { logRequests, requestId } from '../logging/request-log.js';
import { RequestMetrics } from '../metrics/request-metrics.js';
import { keepTicksFast } from './fast-ticks.js';
import { checkInput } from './input-checks.js';
import { serveOpenApi } from './openapi.js';
import { ProblemFilter, refuseMalformedRequest, sendProblem } from './problem.filter.js';
import { allowOrigins, setDefaultHeaders } from './response-headers.js';
import { SchemaPipe } from './schema.pipe.js';
import { shedOverload } from './shed-overload.js';
import { allowStreamedBodies } from './streamed-body.js';
import { trustProxies } from './trusted-proxies.js';

declare module 'fastify' {
  interface FastifyInstance {
    /** For decorators' callbacks, which get a request and cannot inject. */
    settings: Settings;
  }
}

const UNVERSIONED_PATHS = ['health/live', 'health/ready', 'metrics'];
/** Fits 255 characters of four bytes each, percent-encoded. */
const MAX_PARAM_LENGTH = 255 * 4 * 3;
/** Long enough for a large upload on a slow line. */
const REQUEST_TIMEOUT_MS = 600_000;

/** Builds the HTTP application around a module that imports `PlatformModule`, without listening. */
export async function createApp(rootModule: Type, settings: Settings): Promise<NestFastifyApplication> {
  keepTicksFast();
  const adapter = new FastifyAdapter({
    trustProxy: trustProxies(settings.trustProxy),
    genReqId: requestId,
    requestTimeout: REQUEST_TIMEOUT_MS,
    routerOptions: { maxParamLength: MAX_PARAM_LENGTH },
    // A request that reaches a draining replica is served, not refused.
    return503OnClosing: false,
    clientErrorHandler: refuseMalformedRequest,
    frameworkErrors: (error: FastifyError, _request: unknown, reply: FastifyReply) =>
      sendProblem(new HttpException(error.message, error.statusCode ?? 400), reply),
  });
  const app = await NestFactory.create<NestFastifyApplication>(rootModule, adapter, {
    logger: new JsonLogger(settings),
    abortOnError: false,
    bodyParser: false,
    routeConflictPolicy: { duplicate: 'error' },
  });

  const fastify = adapter.getInstance<FastifyInstance>();
  fastify.decorate('settings', settings);
  setDefaultHeaders(fastify);
  acceptStorefrontKey(fastify, settings.storefrontApiKey);
  checkInput(fastify);
  allowStreamedBodies(fastify);
  shedOverload(fastify, settings.maxRequestsInFlight);
  logRequests(fastify);
  app.get(RequestMetrics).watch(fastify);
  allowOrigins(app, settings.corsOrigins);
  app.useGlobalPipes(new SchemaPipe()).useGlobalFilters(new ProblemFilter());
  app.setGlobalPrefix('v1', { exclude: UNVERSIONED_PATHS });
  serveOpenApi(app);
  return app;
}
