export { RedisModule, type RedisModuleOptions } from './redis.module.js';

export { parseRedisUrl, type RedisAddress } from './core/address.js';
export { createRedisClient, type RedisClient } from './core/client.js';
export { RedisConnection } from './core/connection.js';
export { toMs, type Duration } from './core/duration.js';
export { HotshelfError, isRedisUnavailable, type ErrorCode } from './core/errors.js';
export { Keyspace } from './core/keys.js';
export { OutageLog } from './core/outage-log.js';
export { RedisService } from './core/redis.service.js';
export { script, type Script, type ScriptOptions } from './core/script.js';
export { Workers, type Work } from './core/workers.js';

export type { BloomFilter } from './bloom-filter/bloom-filter.js';
export { BloomFilterService } from './bloom-filter/bloom-filter.service.js';
export type { BloomFilterOptions } from './bloom-filter/bloom-filter.types.js';

export { CACHE_CHANNEL, type CacheEvent } from './cache/cache-events.js';
export { CacheService } from './cache/cache.service.js';
export type {
  CacheModuleOptions,
  CacheOptions,
  InvalidationResult,
  InvalidationTargets,
} from './cache/cache.types.js';
export { Cached, type CachedOptions } from './cache/cached.decorator.js';
export { Invalidates, type InvalidatesOptions } from './cache/invalidates.decorator.js';

export { LeaderboardService } from './leaderboard/leaderboard.service.js';
export {
  type Period,
  type PeriodOptions,
  PERIODS,
  type Standing,
  type Total,
} from './leaderboard/leaderboard.types.js';
export { periodStart } from './leaderboard/periods.js';

export { defineListQueue } from './list-queue/define-list-queue.js';
export { ListQueueService } from './list-queue/list-queue.service.js';
export type {
  DeadJob,
  JobCounts,
  JobHandler,
  ListQueue,
  ListQueueOptions,
} from './list-queue/list-queue.types.js';

export { HOLDS_LOCK_LUA } from './lock/lock.lua.js';
export { LockService } from './lock/lock.service.js';
export type { HeldLock, Lock, LockOptions, WithLockOptions } from './lock/lock.types.js';

export { MatchPoolService } from './match-pool/match-pool.service.js';
export type {
  Match,
  MatchPoolOptions,
  Member,
  StoreMatches,
  Ticket,
  TicketAddress,
  TicketRequest,
  WindowOptions,
} from './match-pool/match-pool.types.js';
export type { MatchPools } from './match-pool/match-pools.js';

export { PriceIndexService } from './price-index/price-index.service.js';
export type {
  PriceBand,
  PriceChange,
  PricedItem,
  PricePage,
  PricePageQuery,
} from './price-index/price-index.types.js';

export { clientAddress } from './rate-limit/client-address.js';
export { RATE_LIMIT_CHANNEL, type RateLimitEvent } from './rate-limit/rate-limit-events.js';
export { RateLimit, SkipRateLimit } from './rate-limit/rate-limit.decorator.js';
export { RateLimitService } from './rate-limit/rate-limit.service.js';
export type {
  Algorithm,
  LimitedRequest,
  RateLimitModuleOptions,
  RateLimitRequest,
  RateLimitResult,
  RateLimitRule,
} from './rate-limit/rate-limit.types.js';

export { RecentlyViewedService } from './recently-viewed/recently-viewed.service.js';
export type { ViewHistoriesOptions } from './recently-viewed/recently-viewed.types.js';
export type { ViewHistories } from './recently-viewed/view-histories.js';

export { defineStream, encodePayload } from './stream/define-stream.js';
export { StreamConsumer } from './stream/stream-consumer.decorator.js';
export { StreamService } from './stream/stream.service.js';
export type {
  ConsumerOptions,
  DeadLetter,
  DeadLetterPage,
  Delivery,
  GroupStatus,
  Stream,
  StreamHandler,
  StreamOptions,
  StreamStatus,
} from './stream/stream.types.js';

export type { TrendingBoard } from './trending/trending-board.js';
export { TrendingService } from './trending/trending.service.js';
export type {
  TrendingEvent,
  TrendingItem,
  TrendingOptions,
  TrendingQuery,
} from './trending/trending.types.js';

export { foldText, indexWords, queryWords } from './typeahead/fold.js';
export { TypeaheadService } from './typeahead/typeahead.service.js';
export type { TypeaheadItem, TypeaheadMatches, TypeaheadWeight } from './typeahead/typeahead.types.js';
