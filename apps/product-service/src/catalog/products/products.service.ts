import { Database, jsonBody, type JsonBody, Problem } from '@hotshelf/platform';
import { Cached, CacheService } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { cardKey, productKey } from '../cache-entries.js';
import { ShopService } from '../shop/shop.service.js';
import { idSchema } from './product-input.schemas.js';
import { toCard, toStorefrontProduct } from './product-output.schemas.js';
import { SELECT_PRODUCTS } from './product-rows.js';
import type { Product } from './product.entity.js';
import { categoriesWithAncestors } from './slugs.js';

const SELECT_VISIBLE = `${SELECT_PRODUCTS} WHERE status IN ('active', 'unlisted')`;

/** A serialised product, with what decides where it may be shown. */
export interface Card extends JsonBody {
  id: string;
  /** Slugs, with those of the categories above. */
  categories: string[];
  /** False for an unlisted product, which is shown only to those who ask for it by id. */
  listed: boolean;
  minPrice: number;
}

/** Products as the storefront sees them, already serialised. */
@Injectable()
export class ProductsService {
  constructor(
    private readonly database: Database,
    private readonly cache: CacheService,
    private readonly shop: ShopService,
  ) {}

  /** The whole product, or a 404. */
  async get(handleOrId: string): Promise<Card> {
    const product = await this.find(handleOrId);
    if (product) return product;
    throw new Problem(404, 'product_not_found', `No product has the handle or id "${handleOrId}".`);
  }

  @Cached({ ttl: '10m', key: productKey, immutable: true })
  private async find(handleOrId: string): Promise<Card | null> {
    // The id wins, so that no product can take another's address by using its id as a handle.
    const [product] = await this.database.query<Product>(
      `${SELECT_VISIBLE} AND (handle = $1 OR id = $2) ORDER BY id = $2 DESC LIMIT 1`,
      [handleOrId, idSchema.safeParse(handleOrId).data ?? null],
    );
    return product ? serialise(product, toStorefrontProduct(product, this.shop.currency)) : null;
  }

  /** The cards of those products that a list may hold, in the order asked. */
  async listedCards(ids: readonly string[]): Promise<Card[]> {
    return (await this.findCards(ids)).filter((card): card is Card => card?.listed === true);
  }

  /** The same with unlisted products too, for a caller who names them by id. */
  async cards(ids: readonly string[]): Promise<Card[]> {
    return (await this.findCards(ids)).filter((card) => card !== undefined);
  }

  private findCards(ids: readonly string[]): Promise<(Card | undefined)[]> {
    return this.cache.getOrLoadMany(
      ids.map(cardKey),
      (missing) => this.loadCards(ids.filter((id) => missing.includes(cardKey(id)))),
      { ttl: '10m', immutable: true },
    );
  }

  private async loadCards(ids: string[]): Promise<Map<string, Card>> {
    const products = await this.database.query<Product>(`${SELECT_VISIBLE} AND id = ANY($1)`, [ids]);
    return new Map(
      products.map((product) => [
        cardKey(product.id),
        serialise(product, toCard(product, this.shop.currency)),
      ]),
    );
  }
}

function serialise({ id, categories, status }: Product, shown: { minPrice: number }): Card {
  return {
    ...jsonBody(shown),
    id,
    categories: [...categoriesWithAncestors(categories).keys()],
    listed: status === 'active',
    minPrice: shown.minPrice,
  };
}
