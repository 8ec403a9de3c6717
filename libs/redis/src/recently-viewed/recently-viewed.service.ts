import { Injectable } from '@nestjs/common';
import { RedisService } from '../core/redis.service.js';
import type { ViewHistoriesOptions } from './recently-viewed.types.js';
import { ViewHistories } from './view-histories.js';

/** What each viewer looked at last: newest first, each item once. */
@Injectable()
export class RecentlyViewedService {
  constructor(private readonly redis: RedisService) {}

  histories(options: ViewHistoriesOptions): ViewHistories {
    return new ViewHistories(this.redis.state, this.redis.keyspace('viewed'), options);
  }
}
