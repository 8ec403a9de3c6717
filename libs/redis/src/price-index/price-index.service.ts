import { Injectable } from '@nestjs/common';
import { requireInteger } from '../core/errors.js';
import type { Keyspace } from '../core/keys.js';
import { RedisService } from '../core/redis.service.js';
import { bandRange, itemOf, placementOf, rangeAfter, requireItemId } from './entries.js';
import { clearIndex, countEntries, countItems, readEntries, writeItems } from './price-index.lua.js';
import type { PriceBand, PriceChange, PricePage, PricePageQuery } from './price-index.types.js';

const ITEMS_PER_CALL = 150;
const MAX_PAGE_ITEMS = 250;

/**
 * Items in order of price, overall and per category. `index` names one such collection. While Redis is down,
 * calls reject with `REDIS_UNAVAILABLE`.
 */
@Injectable()
export class PriceIndexService {
  readonly #keyspace: Keyspace;

  constructor(private readonly redis: RedisService) {
    this.#keyspace = redis.keyspace('price-index');
  }

  /**
   * Adds, moves and removes any number of items, each atomically. A removal is remembered for at least ten
   * minutes, so that a late, older change cannot bring the item back.
   */
  async write(index: string, changes: readonly PriceChange[]): Promise<void> {
    const ids = changes.map(({ id }) => requireItemId(id));
    const versions = changes.map(({ version }) => String(requireInteger('version', version, 0)));
    const placements = changes.map(placementOf);
    for (let start = 0; start < changes.length;) {
      const end = start + ITEMS_PER_CALL;
      start += await this.redis.state.runNow(writeItems, {
        ...this.#keys(index),
        ids: ids.slice(start, end),
        versions: versions.slice(start, end),
        placements: placements.slice(start, end),
      });
    }
  }

  /** One page of a band, by price and then by id. A deep page costs the same as the first. */
  async page(index: string, query: PricePageQuery): Promise<PricePage> {
    const { limit, after, descending = false } = query;
    requireInteger('limit', limit, 1, MAX_PAGE_ITEMS);
    const { low, high } = after ? rangeAfter(query, after, descending) : bandRange(query);
    const joined = await this.redis.state.run(readEntries, {
      entries: this.#keyspace.grouped(index, 'entries'),
      low,
      high,
      descending: Number(descending),
      limit: String(limit + 1),
    });
    const entries = joined === '' ? [] : joined.split('\0');
    const items = entries.slice(0, limit).map(itemOf);
    return { items, next: entries.length > limit ? items.at(-1) : undefined };
  }

  /** How many items a band holds, without visiting them. */
  async count(index: string, band: PriceBand = {}): Promise<number> {
    const entries = this.#keyspace.grouped(index, 'entries');
    return this.redis.state.run(countEntries, { entries, ...bandRange(band) });
  }

  /** Empties the index, and leaves the marker that `size` looks for. */
  async clear(index: string): Promise<void> {
    await this.redis.state.runNow(clearIndex, this.#keys(index));
  }

  /** How many items there are. Undefined if the index was never cleared, or has lost a key since. */
  async size(index: string): Promise<number | undefined> {
    return (await this.redis.state.run(countItems, { ...this.#keys(index), ...bandRange({}) })) ?? undefined;
  }

  #keys(index: string): Record<'entries' | 'items' | 'tombstones' | 'marker', string> {
    const key = (name: string): string => this.#keyspace.grouped(index, name);
    return {
      entries: key('entries'),
      items: key('items'),
      tombstones: key('tombstones'),
      marker: key('marker'),
    };
  }
}
