import { defineStream } from '@hotshelf/redis';

export interface ChangedProduct {
  id: string;
  /** Grows with every change, a delete included. Events repeat and overtake each other: ignore an older one. */
  version: number;
  /** Null if the storefront did not list the product. */
  minPriceBefore: number | null;
  /** Null if the storefront does not list the product, or it was deleted. */
  minPrice: number | null;
}

/** One event for each write: an admin's change, or a batch of an import. */
export const productsChanged = defineStream<{ products: ChangedProduct[] }>('products');
