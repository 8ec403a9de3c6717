import { type TrendingBoard, TrendingService, TypeaheadService } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { ProductViews, sourcesOf } from '../catalog/views/product-views.service.js';

/** Only the most viewed products get a weight, which bounds both a round's work and the index's memory. */
const MAX_WEIGHTED = 5000;
const PAGE_SIZE = 200;

/** Counts views, which fade with time, and turns them into the weights of an index. */
@Injectable()
export class ViewWeights {
  private readonly board: TrendingBoard;

  constructor(
    private readonly typeahead: TypeaheadService,
    trending: TrendingService,
    views: ProductViews,
  ) {
    this.board = trending.board({ name: 'suggestions', maxItems: 2 * MAX_WEIGHTED });
    views.onView(async (view) => {
      if (view.listed) await this.board.record(view.productId, { sources: sourcesOf(view) });
    });
  }

  /** Writes the differences alone. Replicas may do so at once: the next round mends what they cross. */
  async applyTo(copy: string): Promise<void> {
    const changes = await this.wanted();
    for (const { id, weight } of await this.typeahead.heaviest(copy, 2 * MAX_WEIGHTED)) {
      if (changes.get(id) === weight) changes.delete(id);
      else if (!changes.has(id)) changes.set(id, 0);
    }
    await this.typeahead.setWeights(
      copy,
      Array.from(changes, ([id, weight]) => ({ id, weight })),
    );
  }

  /** Whole numbers, so that fading changes few of them from one round to the next. */
  private async wanted(): Promise<Map<string, number>> {
    const weights = new Map<string, number>();
    for (let offset = 0; offset < MAX_WEIGHTED; offset += PAGE_SIZE) {
      const page = await this.board.top({ offset, limit: PAGE_SIZE });
      for (const { item, score } of page) weights.set(item, Math.round(score));
      if (page.length < PAGE_SIZE) break;
    }
    return weights;
  }
}
