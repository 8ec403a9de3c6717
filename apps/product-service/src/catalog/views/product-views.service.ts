import type { Viewer } from '@hotshelf/platform';
import { isRedisUnavailable } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';

/** Somebody looked at a product that the storefront shows. */
export interface ProductView {
  productId: string;
  /** Slugs, with those of the categories above. */
  categories: readonly string[];
  /** False for an unlisted product, which belongs in no list. */
  listed: boolean;
  viewer: Viewer | undefined;
  /** The client's address; for IPv6, its /64. */
  address: string;
}

/** Who a view counts for. The address stops invented visitor ids; the viewer, a phone that keeps changing address. */
export function sourcesOf({ address, viewer }: ProductView): string[] {
  return viewer ? [address, viewer] : [address];
}

type Listener = (view: ProductView) => Promise<unknown>;

/** Tells features of each view, so that the catalog need not know them. */
@Injectable()
export class ProductViews {
  private readonly listeners: Listener[] = [];

  /** The view is answered once every listener has finished, so its effects show in the next request. */
  onView(listener: Listener): void {
    this.listeners.push(listener);
  }

  /** A view that a listener cannot record while Redis is down is lost, not refused. */
  async announce(view: ProductView): Promise<void> {
    const outcomes = await Promise.allSettled(this.listeners.map((listener) => listener(view)));
    for (const outcome of outcomes) {
      if (outcome.status === 'rejected' && !isRedisUnavailable(outcome.reason)) throw outcome.reason;
    }
  }
}
