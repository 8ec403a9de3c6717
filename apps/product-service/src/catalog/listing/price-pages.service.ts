import { randomUUID } from 'node:crypto';
import { Indexes, type MirroredIndex, Outbox } from '@hotshelf/platform';
import {
  Cached,
  type PricedItem,
  PriceIndexService,
  type PricePageQuery,
  RedisService,
} from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { listTags } from '../cache-entries.js';
import { productsChanged } from '../products/product-events.js';
import { decodeCursor, encodeCursor } from './cursor.js';
import type { IdPage } from './search/find-page.js';
import { ListedProducts } from './listed-products.service.js';
import type { ListQuery } from './listing.schemas.js';
import { term } from './tables/terms.js';

const INDEXED_PARAMETERS = new Set(['sort', 'minPrice', 'maxPrice', 'category', 'limit', 'cursor']);

/** The events that the index must have handled before it may answer for a list. */
interface Backlog {
  /** Events commit out of order, so two backlogs that end in the same event may still differ. */
  id: string;
  lastEvent: number | null;
}

/** Lists by price, from the price index. An answer is cached only under the backlog that proves it current. */
@Injectable()
export class PricePagesService {
  private readonly index: MirroredIndex;

  constructor(
    indexes: Indexes,
    listed: ListedProducts,
    private readonly prices: PriceIndexService,
    private readonly outbox: Outbox,
    private readonly redis: RedisService,
  ) {
    this.index = indexes.define({
      name: 'prices',
      follows: productsChanged,
      changed: (event) => listed.changed(event),
      scan: () => listed.scan(),
      count: () => listed.count(),
      write: (copy, rows) =>
        prices.write(
          copy,
          rows.map(({ id, version, listing }) => ({
            id,
            version,
            price: listing?.minPrice ?? null,
            categories: listing?.categories,
          })),
        ),
      clear: (copy) => prices.clear(copy),
      size: (copy) => prices.size(copy),
    });
  }

  /** The page that Postgres would give. Undefined if the index does not hold this list, or may be behind. */
  async page(query: ListQuery): Promise<IdPage | undefined> {
    const { sort, minPrice, maxPrice, limit, cursor } = query;
    if ((sort !== 'price' && sort !== '-price') || hasOtherFilters(query) || !this.redis.isUp)
      return undefined;
    const category = query.category?.[0];
    const after = cursor === undefined ? undefined : itemAt(sort, cursor);
    const backlog = await this.backlog(category);
    if (!(await this.isHandled(backlog))) return undefined;

    const asked = { category, minPrice, maxPrice, limit, after, descending: sort === '-price' };
    return (await this.pageAfter(backlog, asked)) ?? undefined;
  }

  /** Needs no tags: a write that moves the page ends its backlog, and with that the use of this key. */
  @Cached({
    ttl: '10s',
    nullTtl: '100ms',
    key: ({ id }: Backlog, asked: PricePageQuery) => `price-page:${id}:${JSON.stringify(asked)}`,
    immutable: true,
  })
  private async pageAfter(_handled: Backlog, asked: PricePageQuery): Promise<IdPage | null> {
    const page = await this.index.read((copy) => this.prices.page(copy, asked));
    if (!page) return null;
    const sort = asked.descending ? '-price' : 'price';
    return {
      ids: page.items.map(({ id }) => id),
      nextCursor: page.next ? encodeCursor(sort, [page.next.price, page.next.id]) : null,
    };
  }

  /**
   * Tagged like the lists themselves: a write that moves one ends this backlog before it returns, and is part of
   * the next. Other writes do not lengthen it, so they cannot keep the index out of use.
   */
  @Cached({
    ttl: '10m',
    key: (category: string | undefined) => `price-backlog:${category ?? ''}`,
    tags: (category: string | undefined) =>
      category === undefined
        ? listTags(['membership', 'price'])
        : listTags(['membership', 'price', 'terms'], [term('category', category)]),
    immutable: true,
  })
  private async backlog(_category: string | undefined): Promise<Backlog> {
    return { id: randomUUID(), lastEvent: await this.outbox.lastUnsettled(productsChanged) };
  }

  /** Null, which is soon asked again, stands for "not yet". */
  @Cached({ ttl: '1m', nullTtl: '100ms', key: ({ id }: Backlog) => `price-backlog-handled:${id}` })
  private async isHandled({ lastEvent }: Backlog): Promise<true | null> {
    return lastEvent !== null && (await this.outbox.hasUnsettled(productsChanged, lastEvent)) ? null : true;
  }
}

/** By exclusion, so that a filter added to the route is Postgres's until the index learns it. */
function hasOtherFilters(query: ListQuery): boolean {
  return (
    (query.category?.length ?? 0) > 1 ||
    Object.entries(query).some(([name, value]) => value !== undefined && !INDEXED_PARAMETERS.has(name))
  );
}

function itemAt(sort: 'price' | '-price', cursor: string): PricedItem {
  const [price, id] = decodeCursor(sort, cursor) as [number, string];
  return { price, id };
}
