import { type Keyspace, RedisService } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { countVisitor } from './audience.lua.js';
import { REPORT_DAYS } from './audience.schemas.js';
import { dateOf, type Day, startMs } from './days.js';

/** Bounds the keys whatever the catalog's size. Popular products are viewed early, so they get a counter. */
const MAX_PRODUCTS_PER_DAY = 20_000;

/** Estimates of distinct visitors: a HyperLogLog for each day, and one for each product viewed on it. */
@Injectable()
export class UniqueVisitors {
  private readonly keys: Keyspace;

  constructor(private readonly redis: RedisService) {
    this.keys = redis.keyspace('audience');
  }

  async record(day: Day, productId: string, visitor: string): Promise<void> {
    await this.redis.state.run(countVisitor, {
      shop: this.key(day),
      product: this.key(day, productId),
      opened: this.key(day, 'opened'),
      visitor,
      maxProducts: MAX_PRODUCTS_PER_DAY,
      expiresAtMs: String(startMs(day + REPORT_DAYS)),
    });
  }

  /** Someone who came on several of the days counts once. Null if the product may have gone uncounted on one. */
  async count(days: Day[], productId?: string): Promise<number | null> {
    if (productId) {
      const missed = await Promise.all(days.map((day) => this.mayHaveMissed(day, productId)));
      if (missed.includes(true)) return null;
    }
    return this.redis.state.call((client) => client.pfcount(days.map((day) => this.key(day, productId))));
  }

  private async mayHaveMissed(day: Day, productId: string): Promise<boolean> {
    const [opened, hasCounter] = await this.redis.state.call((client) =>
      Promise.all([client.get(this.key(day, 'opened')), client.exists(this.key(day, productId))]),
    );
    return !hasCounter && Number(opened) > MAX_PRODUCTS_PER_DAY;
  }

  /** All in one Cluster slot, since `PFCOUNT` joins days. */
  private key(day: Day, part = 'shop'): string {
    return this.keys.grouped('visitors', dateOf(day), part);
  }
}
