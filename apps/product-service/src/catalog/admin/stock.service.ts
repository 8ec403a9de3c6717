import { Idempotency, Problem } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { PRODUCT_LIMITS } from '../products/product-input.schemas.js';
import { type AdminVariant, toAdminVariant } from '../products/product-output.schemas.js';
import { ProductWriter } from '../products/product-writer.service.js';
import type { Product, Variant } from '../products/product.entity.js';

@Injectable()
export class StockService {
  constructor(
    private readonly idempotency: Idempotency,
    private readonly writer: ProductWriter,
  ) {}

  /** Takes the same lock as patches and imports, so none of them can overwrite another's change. */
  change(variantId: string, delta: number, key: string | undefined): Promise<AdminVariant> {
    return this.idempotency.once(
      { scope: 'stock', key, fingerprint: [variantId, delta] },
      async (manager) => {
        const { product, variant } = await this.lockVariant(manager, variantId);
        const stock = stockAfter(variant, delta);
        const variants = product.variants.with(variant.position, Object.assign({}, variant, { stock }));
        const [saved] = await this.writer.save(manager, [
          { before: product, after: { title: product.title, variants } },
        ]);
        return toAdminVariant(saved!.product.variants[variant.position]!);
      },
    );
  }

  private async lockVariant(
    manager: EntityManager,
    id: string,
  ): Promise<{ product: Product; variant: Variant }> {
    const [owner] = await manager.query<{ id: string }[]>(
      'SELECT product_id AS id FROM variants WHERE id = $1',
      [id],
    );
    const [product] = owner ? await this.writer.lock(manager, [owner.id]) : [];
    const variant = product?.variants.find((each) => each.id === id);
    if (product && variant) return { product, variant };
    throw new Problem(404, 'variant_not_found', `No variant has the id ${id}.`);
  }
}

function stockAfter({ stock, allowBackorder }: Variant, delta: number): number | null {
  if (stock === null) return null;
  if (delta < 0 && stock + delta < 0 && !allowBackorder) {
    throw new Problem(
      409,
      'insufficient_stock',
      `Cannot take ${-delta} from a stock of ${stock} without backorders.`,
    );
  }
  if (Math.abs(stock + delta) > PRODUCT_LIMITS.stock) {
    throw new Problem(
      409,
      'stock_out_of_range',
      `Stock must stay within ±${PRODUCT_LIMITS.stock}; it is ${stock}.`,
    );
  }
  return stock + delta;
}
