import { createKeyv } from '@keyv/redis';
import { ThrottlerStorageRedisService } from '@nest-lab/throttler-storage-redis';
import { CacheInterceptor, CacheModule } from '@nestjs/cache-manager';
import {
  type CanActivate,
  Controller,
  type ExecutionContext,
  Get,
  Header,
  type INestApplication,
  Injectable,
  Module,
  type ModuleMetadata,
  Param,
  UseGuards,
  UseInterceptors,
} from '@nestjs/common';
import { type AbstractHttpAdapter, NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { ThrottlerGuard, ThrottlerModule } from '@nestjs/throttler';
import { BentoCache, bentostore } from 'bentocache';
import { memoryDriver } from 'bentocache/drivers/memory';
import { redisBusDriver, redisDriver } from 'bentocache/drivers/redis';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Redis } from 'ioredis';
import { RateLimiterRedis } from 'rate-limiter-flexible';
import { Cached, RateLimit, RedisModule } from '../../libs/redis/src/index.js';
import { LOOPBACK } from '../../tools/servers/ports.js';
import { newPrefix } from '../harness/hotshelf.js';

/** Serves `GET /v1/products/:handle`. `load` gives a product's serialised body. */
type Stack = (redisUrl: string, load: (handle: string) => Promise<string>) => Promise<INestApplication>;

const ROUTE = 'v1/products/:handle';
const JSON_TYPE = 'application/json; charset=utf-8';
const TTL_MS = 3_600_000;
// No client reaches the limit, and the window is short enough for requests to leave it during the run.
const LIMIT = 10_000;
const WINDOW_SECONDS = 10;

const isProxy = (address: string): boolean => address === LOOPBACK;

function create(
  metadata: ModuleMetadata,
  adapter: AbstractHttpAdapter = new FastifyAdapter({ trustProxy: isProxy }),
): Promise<INestApplication> {
  @Module(metadata)
  class AppModule {}
  return NestFactory.create(AppModule, adapter, { logger: ['error', 'warn'], bodyParser: false });
}

const stock: Stack = (redisUrl, load) => {
  @Controller()
  class Products {
    @Get(ROUTE)
    @Header('content-type', JSON_TYPE)
    @UseGuards(ThrottlerGuard)
    @UseInterceptors(CacheInterceptor)
    get(@Param('handle') handle: string): Promise<string> {
      return load(handle);
    }
  }
  const express = new ExpressAdapter();
  express.set('trust proxy', isProxy);
  express.disable('etag');
  express.disable('x-powered-by');
  const imports = [
    CacheModule.register({ stores: [createKeyv(redisUrl, { namespace: 'stock' })], ttl: TTL_MS }),
    ThrottlerModule.forRoot({
      throttlers: [{ limit: LIMIT, ttl: WINDOW_SECONDS * 1000 }],
      storage: new ThrottlerStorageRedisService(new Redis(redisUrl, { enableAutoPipelining: true })),
    }),
  ];
  return create({ imports, controllers: [Products] }, express);
};

const tuned: Stack = (redisUrl, load) => {
  const redis = new Redis(redisUrl, { enableAutoPipelining: true });
  const { hostname: host, port } = new URL(redisUrl);
  const store = bentostore()
    .useL1Layer(memoryDriver({ maxItems: 100_000, serialize: false }))
    .useL2Layer(redisDriver({ connection: redis }))
    .useBus(redisBusDriver({ connection: { host, port: Number(port) } }));
  const cache = new BentoCache({
    default: 'store',
    stores: { store },
    prefix: newPrefix(),
    ttl: TTL_MS,
  }).use('store');
  const limiter = new RateLimiterRedis({ storeClient: redis, points: LIMIT, duration: WINDOW_SECONDS });
  const guard: CanActivate = {
    async canActivate(context: ExecutionContext): Promise<boolean> {
      const [request, reply] = context.getArgs<[FastifyRequest, FastifyReply]>();
      const { remainingPoints, msBeforeNext } = await limiter.consume(request.ip);
      reply.header('ratelimit-policy', `"default";q=${LIMIT};w=${WINDOW_SECONDS}`);
      reply.header('ratelimit', `"default";r=${remainingPoints};t=${Math.ceil(msBeforeNext / 1000)}`);
      return true;
    },
  };

  @Controller()
  class Products {
    @Get(ROUTE)
    @Header('content-type', JSON_TYPE)
    @UseGuards(guard)
    get(@Param('handle') handle: string): Promise<string> {
      return cache.getOrSet({ key: handle, factory: () => load(handle) });
    }
  }
  return create({ controllers: [Products] });
};

const hotshelf: Stack = (url, load) => {
  @Injectable()
  class ProductsService {
    @Cached({ ttl: '1h' })
    find(handle: string): Promise<string> {
      return load(handle);
    }
  }

  @Controller()
  class Products {
    constructor(private readonly products: ProductsService) {}

    @Get(ROUTE)
    @Header('content-type', JSON_TYPE)
    @RateLimit({ limit: LIMIT, window: `${WINDOW_SECONDS}s` })
    get(@Param('handle') handle: string): Promise<string> {
      return this.products.find(handle);
    }
  }
  return create({
    imports: [RedisModule.forRoot({ url, namespace: 'headline' })],
    controllers: [Products],
    providers: [ProductsService],
  });
};

const ceiling: Stack = async (_redisUrl, load) => {
  const body = await load('product-0');

  @Controller()
  class Products {
    @Get(ROUTE)
    @Header('content-type', JSON_TYPE)
    @UseGuards({ canActivate: () => true })
    get(): string {
      return body;
    }
  }
  return create({ controllers: [Products] });
};

export const STACKS = { stock, tuned, hotshelf, ceiling };
export type StackName = keyof typeof STACKS;
