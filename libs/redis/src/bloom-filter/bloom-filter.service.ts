import { Injectable } from '@nestjs/common';
import { RedisService } from '../core/redis.service.js';
import { BloomFilter } from './bloom-filter.js';
import type { BloomFilterOptions } from './bloom-filter.types.js';

/** Bloom filters on plain Redis strings, to keep a flood of made-up ids from the cache and the database. */
@Injectable()
export class BloomFilterService {
  constructor(private readonly redis: RedisService) {}

  filter(options: BloomFilterOptions): BloomFilter {
    return new BloomFilter(this.redis.state, this.redis.keyspace('bloom').key(options.name), options);
  }
}
