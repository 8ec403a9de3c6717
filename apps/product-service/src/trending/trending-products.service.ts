import { ifRedisIsDown } from '@hotshelf/platform';
import { type TrendingBoard, TrendingService } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { type Card, ProductsService } from '../catalog/products/products.service.js';
import { type ProductView, ProductViews, sourcesOf } from '../catalog/views/product-views.service.js';
import type { TrendingQuery } from './trending.schemas.js';

/** How far down a ranking one request looks for products that it may show, and in what steps. */
const MAX_CANDIDATES = 1000;
const REFILL_SIZE = 100;

/** The products that the most people have viewed lately. */
@Injectable()
export class TrendingProductsService {
  private readonly board: TrendingBoard;

  constructor(
    trending: TrendingService,
    views: ProductViews,
    private readonly products: ProductsService,
  ) {
    this.board = trending.board({ name: 'products' });
    views.onView((view) => this.count(view));
  }

  /** Best first. Empty while Redis is down. */
  async cards({ category, limit }: TrendingQuery): Promise<Card[]> {
    // By id, since a product can slip from one page to the next between two reads.
    const shown = new Map<string, Card>();
    for (let offset = 0; shown.size < limit && offset < MAX_CANDIDATES;) {
      const size = offset === 0 ? limit : REFILL_SIZE;
      const ids = await this.candidates(category, offset, size);
      // A ranking knows what a product was when it was viewed. The card knows what it is now.
      for (const card of await this.products.listedCards(ids)) {
        if (!category || card.categories.includes(category)) shown.set(card.id, card);
      }
      if (ids.length < size) break;
      offset += size;
    }
    return [...shown.values()].slice(0, limit);
  }

  private async candidates(group: string | undefined, offset: number, limit: number): Promise<string[]> {
    const top = await this.board.top({ group, offset, limit }).catch(ifRedisIsDown([]));
    return top.map(({ item }) => item);
  }

  private async count(view: ProductView): Promise<void> {
    if (!view.listed) return;
    await this.board.record(view.productId, { groups: view.categories, sources: sourcesOf(view) });
  }
}
