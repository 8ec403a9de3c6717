import { Injectable } from '@nestjs/common';
import { RedisService } from '../core/redis.service.js';
import { Workers } from '../core/workers.js';
import { LockService } from '../lock/lock.service.js';
import type { MatchPoolOptions } from './match-pool.types.js';
import { MatchPools } from './match-pools.js';
import { poolSettings } from './pool-settings.js';

/** Groups waiting tickets of similar rating, the longest wait first, and each ticket at most once. */
@Injectable()
export class MatchPoolService {
  constructor(
    private readonly redis: RedisService,
    private readonly locks: LockService,
    private readonly workers: Workers,
  ) {}

  pools<Data = undefined>(options: MatchPoolOptions): MatchPools<Data> {
    const { redis, locks, workers } = this;
    return new MatchPools(redis.state, redis.keyspace('match'), locks, workers, poolSettings(options));
  }
}
