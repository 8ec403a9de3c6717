import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import {
  CACHE_CHANNEL,
  type CacheEvent,
  RATE_LIMIT_CHANNEL,
  type RateLimitEvent,
  RedisService,
} from '@hotshelf/redis';
import { family, type Family, samplesBy } from './family.js';

const ROLES = ['state', 'cache'] as const;

/** What the Redis library has done in this process. Reading it asks no server. */
@Injectable()
export class RedisMetrics implements OnApplicationShutdown {
  private readonly reads = { memory: 0, redis: 0, loader: 0 };
  private readonly errors = { loader: 0, redis: 0 };
  private readonly allowed = { redis: 0, memory: 0, fallback: 0 };
  private readonly refused = { redis: 0, memory: 0, fallback: 0 };
  private readonly openings = { state: 0, cache: 0 };

  constructor(private readonly redis: RedisService) {
    subscribe(CACHE_CHANNEL, this.countCacheEvent);
    subscribe(RATE_LIMIT_CHANNEL, this.countDecision);
    for (const role of ROLES) redis[role].on('down', () => this.openings[role]++);
  }

  onApplicationShutdown(): void {
    unsubscribe(CACHE_CHANNEL, this.countCacheEvent);
    unsubscribe(RATE_LIMIT_CHANNEL, this.countDecision);
  }

  families(): Family[] {
    const reads = samplesBy('tier', this.reads);
    const errors = samplesBy('source', this.errors);
    const decisions = [
      ...samplesBy('source', this.allowed, { decision: 'allowed' }),
      ...samplesBy('source', this.refused, { decision: 'refused' }),
    ];
    const open = ROLES.map((role) => ({ labels: { role }, value: Number(!this.redis[role].isUp) }));
    const openings = samplesBy('role', this.openings);
    return [
      family('counter', 'hotshelf_cache_reads_total', 'Cached reads, by the tier that answered.', reads),
      family('counter', 'hotshelf_cache_errors_total', 'Failures within cached reads.', errors),
      family('counter', 'hotshelf_rate_limit_decisions_total', 'Decisions of the limiter.', decisions),
      family('gauge', 'hotshelf_redis_breaker_open', '1 while calls to Redis fail at once.', open),
      family('counter', 'hotshelf_redis_breaker_openings_total', 'Outages of Redis.', openings),
    ];
  }

  private readonly countCacheEvent = (message: unknown): void => {
    const event = message as CacheEvent;
    if (event.type === 'hit') this.reads[event.tier]++;
    else if (event.type === 'miss') this.reads.loader++;
    else if (event.type === 'error') this.errors[event.source]++;
  };

  private readonly countDecision = (message: unknown): void => {
    const { allowed, source } = message as RateLimitEvent;
    (allowed ? this.allowed : this.refused)[source]++;
  };
}
