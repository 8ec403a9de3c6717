/**
 * One thing that the load writes, again and again and by one writer. Each write has the next number, and that
 * number can be read off what is stored. A write that got no answer may have happened or not.
 */
export interface Subject {
  name: string;
  /** The last write that was sent, and the last that was acknowledged. */
  sent: number;
  acknowledged: number;
}

export interface Product extends Subject {
  id: string;
  deletion?: 'sent' | 'acknowledged';
  /** The last write that was sent before Redis last lost data. */
  sentBeforeLoss: number;
}

const FIRST_PRICE = 1_000_000;

/** Every write lowers the price, so a higher price is an older one. */
export const priceAt = (write: number) => FIRST_PRICE - write;

/** What the clients were told. */
export class Model {
  readonly products = new Map<string, Product>();
  readonly stores: Subject[] = [];
  /** Each write gives a shopper one point, so these two count the writes. */
  readonly shoppers: Subject[] = [];

  /** What a read that starts now must know of: the highest price of each product, or null if it is gone. */
  ceilings() {
    const ceilingOf = (product: Product) =>
      product.deletion === 'acknowledged' ? null : priceAt(product.acknowledged);
    return new Map([...this.products].map(([id, product]) => [id, ceilingOf(product)]));
  }
}
