import { ConfigurableModuleBuilder, Global, Module } from '@nestjs/common';
import { ApplicationConfig, ModulesContainer } from '@nestjs/core';
import { BloomFilterService } from './bloom-filter/bloom-filter.service.js';
import { CacheBinder } from './cache/cache-binder.js';
import { CacheService } from './cache/cache.service.js';
import type { CacheModuleOptions } from './cache/cache.types.js';
import { BINDER } from './cache/decorated-method.js';
import { TieredCache } from './cache/tiered-cache.js';
import { RedisService, type ConnectionOptions } from './core/redis.service.js';
import { Workers, type WorkersOptions } from './core/workers.js';
import { LeaderboardService } from './leaderboard/leaderboard.service.js';
import { ListQueueService } from './list-queue/list-queue.service.js';
import { LockService } from './lock/lock.service.js';
import { MatchPoolService } from './match-pool/match-pool.service.js';
import { PriceIndexService } from './price-index/price-index.service.js';
import { installGuards } from './rate-limit/install-guards.js';
import { Limiter } from './rate-limit/limiter.js';
import { RateLimitGuard } from './rate-limit/rate-limit.guard.js';
import { RateLimitService } from './rate-limit/rate-limit.service.js';
import type { RateLimitModuleOptions } from './rate-limit/rate-limit.types.js';
import { RecentlyViewedService } from './recently-viewed/recently-viewed.service.js';
import { ConsumerScanner } from './stream/consumer-scanner.js';
import { StreamService } from './stream/stream.service.js';
import { TrendingService } from './trending/trending.service.js';
import { TypeaheadService } from './typeahead/typeahead.service.js';

export interface RedisModuleOptions extends ConnectionOptions, WorkersOptions {
  cache?: CacheModuleOptions;
  rateLimit?: RateLimitModuleOptions;
}

const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN: OPTIONS } =
  new ConfigurableModuleBuilder<RedisModuleOptions>().setClassMethodName('forRoot').build();

const SERVICES = [
  BloomFilterService,
  CacheService,
  LeaderboardService,
  ListQueueService,
  LockService,
  MatchPoolService,
  PriceIndexService,
  RateLimitService,
  RecentlyViewedService,
  StreamService,
  TrendingService,
  TypeaheadService,
];

/** Import it once, with `forRoot` or `forRootAsync`. Every decorator and service then works everywhere. */
@Global()
@Module({
  providers: [
    {
      provide: RedisService,
      inject: [OPTIONS],
      useFactory: (options: RedisModuleOptions) => RedisService.connect(options),
    },
    {
      provide: Workers,
      inject: [ModulesContainer, OPTIONS],
      useFactory: (modules: ModulesContainer, options: RedisModuleOptions) => new Workers(modules, options),
    },
    {
      provide: TieredCache,
      inject: [RedisService, OPTIONS],
      useFactory: (redis: RedisService, { cache }: RedisModuleOptions) => TieredCache.start(redis, cache),
    },
    { provide: BINDER, useClass: CacheBinder },
    Limiter,
    {
      provide: RateLimitGuard,
      inject: [Limiter, ModulesContainer, ApplicationConfig, OPTIONS],
      useFactory: (
        limiter: Limiter,
        modules: ModulesContainer,
        config: ApplicationConfig,
        { rateLimit }: RedisModuleOptions,
      ) => installGuards(limiter, modules, config, rateLimit),
    },
    ConsumerScanner,
    ...SERVICES,
  ],
  exports: [RedisService, Workers, BINDER, ...SERVICES],
})
export class RedisModule extends ConfigurableModuleClass {}
