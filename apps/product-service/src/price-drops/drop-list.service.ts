import { RedisService, StreamConsumer } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { type ChangedProduct, productsChanged } from '../catalog/products/product-events.js';
import { readBefore, recordChanges } from './drop-list.lua.js';

const CAPACITY = 1000;
/** Leaving the storefront counts as a rise above every price. */
const UNLISTED_PRICE = Number.MAX_SAFE_INTEGER;

export interface Drop {
  /** When it was recorded, in microseconds. Newer drops have higher ones. */
  position: number;
  productId: string;
  formerPrice: number;
}

/** The latest drop of each product whose price fell, as a capped Redis list. */
@Injectable()
export class DropList {
  private readonly list: string;

  constructor(private readonly redis: RedisService) {
    this.list = redis.keyspace('price-drops').key('feed');
  }

  // While a dead replica holds an event, lists by price cannot use their index.
  @StreamConsumer(productsChanged, { group: 'price-drops', claimAfter: '5s' })
  async record({ products }: { products: ChangedProduct[] }): Promise<void> {
    const changes = products
      .filter(({ minPriceBefore, minPrice }) => minPriceBefore !== null && minPrice !== minPriceBefore)
      .map(
        ({ id, version, minPriceBefore, minPrice }) =>
          `${id} ${version} ${minPriceBefore} ${minPrice ?? UNLISTED_PRICE}`,
      );
    if (changes.length === 0) return;
    await this.redis.state.runNow(recordChanges, { list: this.list, changes, capacity: CAPACITY });
  }

  /** Newest first: from the top, or from below a position. */
  async read(count: number, before?: number): Promise<Drop[]> {
    const { list, redis } = this;
    const entries = await (before === undefined
      ? redis.state.call((client) => client.lrange(list, 0, count - 1))
      : redis.state.run(readBefore, { list, before, count }));
    return entries.map((entry) => {
      const [position, productId, , formerPrice] = entry.split(' ');
      return { position: Number(position), productId: productId!, formerPrice: Number(formerPrice) };
    });
  }
}
