import { Database, type JsonBody } from '@hotshelf/platform';
import { Cached, queryWords } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { listTags, searchScopes } from '../cache-entries.js';
import { ProductsService } from '../products/products.service.js';
import { cardsBody } from './cards-body.js';
import { filterAspects, termGroups } from './search/conditions.js';
import { findPage, type IdPage, sortOf } from './search/find-page.js';
import { JoinedPages } from './joined-pages.js';
import type { ListQuery } from './listing.schemas.js';
import { PricePagesService } from './price-pages.service.js';
import { Turns } from './search/turns.js';

const MAX_RUNNING_SEARCHES = 3;

/** Lists are cached as ids alone, so a change that shows on a card but moves nothing leaves them cached. */
@Injectable()
export class ListingService {
  private readonly searchTurns = new Turns('searches', MAX_RUNNING_SEARCHES);
  private readonly joined = new JoinedPages();

  constructor(
    private readonly database: Database,
    private readonly products: ProductsService,
    private readonly pricePages: PricePagesService,
  ) {}

  async page(query: ListQuery): Promise<JsonBody> {
    if (query.ids) return cardsBody(await this.products.cards(query.ids), null);
    const page = (await this.pricePages.page(query)) ?? (await this.idPage(query));
    return this.joined.bodyOf(page, await this.products.listedCards(page.ids));
  }

  /** A page as Postgres gives it. */
  @Cached({
    ttl: '10m',
    key: (query: ListQuery) => `list:${JSON.stringify(query)}`,
    tags: pageTags,
    immutable: true,
  })
  idPage(query: ListQuery): Promise<IdPage> {
    const read = (): Promise<IdPage> => this.database.transaction((manager) => findPage(manager, query));
    // Several common words may have to be intersected in full.
    return queryWords(query.q ?? '').length > 1 ? this.searchTurns.take(read) : read();
  }
}

function pageTags(query: ListQuery): string[] {
  const aspects = new Set(filterAspects(query));
  const sort = sortOf(query);
  if (sort === 'price' || sort === '-price') aspects.add('price');
  if (sort === 'title') aspects.add('text');
  return listTags([...aspects], termGroups(query)[0] ?? searchScopes(query.q));
}
