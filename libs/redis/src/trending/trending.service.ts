import { Injectable } from '@nestjs/common';
import { RedisService } from '../core/redis.service.js';
import { TrendingBoard } from './trending-board.js';
import type { TrendingOptions } from './trending.types.js';

/** What is popular now: counts that fade with time, with no job to fade them. */
@Injectable()
export class TrendingService {
  constructor(private readonly redis: RedisService) {}

  board(options: TrendingOptions): TrendingBoard {
    return new TrendingBoard(this.redis.state, this.redis.keyspace('trending'), options);
  }
}
