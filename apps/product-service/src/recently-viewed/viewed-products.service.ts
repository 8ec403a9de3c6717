import { ifRedisIsDown, shopperIdOf, type Viewer } from '@hotshelf/platform';
import { RateLimitService, RecentlyViewedService, type ViewHistories } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { type Card, ProductsService } from '../catalog/products/products.service.js';
import { type ProductView, ProductViews } from '../catalog/views/product-views.service.js';

/** Visitor ids cost nothing to invent, and each would hold memory for a month. */
const NEW_VISITORS = { name: 'new-visitors', algorithm: 'fixed-window', limit: 5000, window: '1d' } as const;

/** The products that each shopper and visitor looked at last. */
@Injectable()
export class ViewedProductsService {
  private readonly histories: ViewHistories;

  constructor(
    recentlyViewed: RecentlyViewedService,
    views: ProductViews,
    private readonly products: ProductsService,
    private readonly limiter: RateLimitService,
  ) {
    this.histories = recentlyViewed.histories({ name: 'products' });
    views.onView((view) => this.remember(view));
  }

  /** Newest first. Empty while Redis is down. */
  async cards(viewer: Viewer): Promise<Card[]> {
    const ids = await this.histories.list(viewer).catch(ifRedisIsDown([]));
    return this.products.listedCards(ids);
  }

  clear(viewer: Viewer): Promise<void> {
    return this.histories.clear(viewer);
  }

  merge(visitor: Viewer, shopper: Viewer): Promise<void> {
    return this.histories.merge({ from: visitor, into: shopper });
  }

  private async remember({ productId, listed, viewer, address }: ProductView): Promise<void> {
    if (!viewer || !listed) return;
    const { isFirst } = await this.histories.record(viewer, productId);
    if (!isFirst || shopperIdOf(viewer)) return;
    const { allowed } = await this.limiter.consume({ ...NEW_VISITORS, key: address });
    if (!allowed) await this.histories.clear(viewer);
  }
}
