export interface PricedItem {
  /** Text of 1 to 255 characters, without NUL. Equal prices are ordered by its UTF-8 bytes. */
  id: string;
  /** A whole number from 0 to `Number.MAX_SAFE_INTEGER`, such as cents. */
  price: number;
}

export interface PriceChange {
  id: string;
  /** Must grow with each change of the item. A change that is not newer than the last is ignored. */
  version: number;
  /** Null removes the item. */
  price: number | null;
  /** The categories that it is in, at most 1,500. */
  categories?: readonly string[] | undefined;
}

/** Both bounds are inclusive. */
export interface PriceBand {
  minPrice?: number | undefined;
  maxPrice?: number | undefined;
  /** Left out, the band spans every item. */
  category?: string | undefined;
}

export interface PricePageQuery extends PriceBand {
  /** From 1 to 250. */
  limit: number;
  descending?: boolean | undefined;
  /** The `next` of the page before. It marks the place even when that item has moved or gone. */
  after?: PricedItem | undefined;
}

export interface PricePage {
  items: PricedItem[];
  /** Undefined on the last page. */
  next: PricedItem | undefined;
}
