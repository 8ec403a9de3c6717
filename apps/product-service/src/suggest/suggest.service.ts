import type { JsonBody } from '@hotshelf/platform';
import { foldText } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { cardsBody } from '../catalog/listing/cards-body.js';
import { ListingService } from '../catalog/listing/listing.service.js';
import { ProductsService } from '../catalog/products/products.service.js';
import { SuggestIndex } from './suggest-index.service.js';
import type { SuggestQuery } from './suggest.schemas.js';

@Injectable()
export class SuggestService {
  constructor(
    private readonly index: SuggestIndex,
    private readonly listing: ListingService,
    private readonly products: ProductsService,
  ) {}

  async suggest({ q = '', limit }: SuggestQuery): Promise<JsonBody> {
    if (foldText(q) === '') return cardsBody([]);
    return cardsBody(await this.products.listedCards(await this.bestIds(q, limit)));
  }

  /** What the index found before it gave up is still the best there is, so Postgres only fills the rest. */
  private async bestIds(q: string, limit: number): Promise<string[]> {
    const matches = await this.index.search(q, limit);
    if (matches?.complete) return matches.ids;
    const { ids } = await this.listing.idPage({ q, limit });
    return [...new Set([...(matches?.ids ?? []), ...ids])].slice(0, limit);
  }
}
