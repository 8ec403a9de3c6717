import { Database, type Paging, Problem } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { newestPage, serialBefore } from '../listing/cursor.js';
import type { ProductDraft, VariantDraft } from '../products/product-input.schemas.js';
import { toAdminProduct } from '../products/product-output.schemas.js';
import { SELECT_PRODUCTS } from '../products/product-rows.js';
import { type ProductChange, ProductWriter } from '../products/product-writer.service.js';
import type { Product } from '../products/product.entity.js';
import { ShopService } from '../shop/shop.service.js';
import type { AdminPage, ProductPatch } from './admin.schemas.js';

export function etagOf(product: Product): string {
  return `"${product.version}"`;
}

@Injectable()
export class AdminProductsService {
  constructor(
    private readonly database: Database,
    private readonly writer: ProductWriter,
    private readonly shop: ShopService,
  ) {}

  /** Products of every status, newest first. */
  async list({ limit, cursor }: Paging): Promise<AdminPage> {
    const products = await this.database.query<Product>(
      `${SELECT_PRODUCTS} WHERE serial < $1 ORDER BY serial DESC LIMIT $2`,
      [serialBefore(cursor) ?? Number.MAX_SAFE_INTEGER, limit + 1],
    );
    const { items, nextCursor } = newestPage(products, limit, ({ serial }) => serial);
    return { items: items.map((product) => toAdminProduct(product, this.shop.currency)), nextCursor };
  }

  async get(id: string, ifMatch: string | undefined): Promise<Product> {
    const [product] = await this.database.query<Product>(`${SELECT_PRODUCTS} WHERE id = $1`, [id]);
    return requireVersion(id, product, ifMatch);
  }

  create(draft: ProductDraft): Promise<Product> {
    return this.database.transaction((manager) =>
      this.save(manager, { after: { ...draft, variants: resolveVariants([], draft.variants) } }),
    );
  }

  update(id: string, patch: ProductPatch, ifMatch: string | undefined): Promise<Product> {
    return this.database.transaction(async (manager) => {
      const before = await this.lock(manager, id, ifMatch);
      const variants = patch.variants ? resolveVariants(before.variants, patch.variants) : before.variants;
      return this.save(manager, { before, after: { title: before.title, ...patch, variants } });
    });
  }

  remove(id: string, ifMatch: string | undefined): Promise<void> {
    return this.database.transaction(async (manager) =>
      this.writer.remove(manager, [await this.lock(manager, id, ifMatch)]),
    );
  }

  private async lock(manager: EntityManager, id: string, ifMatch: string | undefined): Promise<Product> {
    const [product] = await this.writer.lock(manager, [id]);
    return requireVersion(id, product, ifMatch);
  }

  private async save(manager: EntityManager, change: ProductChange): Promise<Product> {
    const { product } = (await this.writer.save(manager, [change]))[0]!;
    const wanted = change.after.handle;
    if (wanted !== undefined && wanted !== product.handle) {
      throw new Problem(409, 'handle_taken', `Another product has the handle "${wanted}". Choose another.`);
    }
    return product;
  }
}

function requireVersion(id: string, product: Product | undefined, ifMatch = '*'): Product {
  if (!product) throw new Problem(404, 'product_not_found', `No product has the id ${id}.`);
  // A proxy that compresses the reply weakens its ETag, which still names the same version.
  const accepted = ifMatch.split(',').map((etag) => etag.trim().replace(/^W\//, ''));
  if (accepted.includes('*') || accepted.includes(etagOf(product))) return product;
  throw new Problem(
    412,
    'product_changed',
    `If-Match does not name the product's current ETag, ${etagOf(product)}. Read it again and redo the change.`,
  );
}

/** Checks that each id is one of the product's own, used once, and fills in the prices left out. */
function resolveVariants(
  stored: Product['variants'],
  sent: NonNullable<ProductPatch['variants']>,
): VariantDraft[] {
  const unclaimedPrices = new Map(stored.map(({ id, price }) => [id, price]));
  return sent.map((variant, index) => {
    const storedPrice = unclaimedPrices.get(variant.id ?? '');
    if (variant.id !== undefined && !unclaimedPrices.delete(variant.id)) {
      throw Problem.invalid([
        {
          field: `variants.${index}.id`,
          message: 'Is repeated or not of this product; omit it for a new variant',
        },
      ]);
    }
    const price = variant.price ?? storedPrice;
    if (price === undefined)
      throw Problem.invalid([{ field: `variants.${index}.price`, message: 'A new variant needs a price' }]);
    return { ...variant, price };
  });
}
