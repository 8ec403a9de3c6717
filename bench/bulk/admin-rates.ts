import { seededRandom } from '../../test/support/seeded-random.mjs';
import { addProduct, asAdmin, changePrice, changeStock, type Write } from '../shop/admin-writes.js';
import { flatOut } from '../shop/latencies.js';
import { callShop, currentShop } from '../shop/shop.js';
import { untilIndexed } from '../shop/start-shop.js';
import { firstProducts, type StoredProduct } from '../shop/views.js';

const WRITES = 400;

const deleteProduct: Write = ({ id }) => [`/v1/admin/products/${id}`, asAdmin('DELETE')];

/** Writes per second, on products that it creates and then deletes, so the catalog ends as it began. */
export async function adminWriteRates(): Promise<Record<string, number>> {
  const neighbours = await firstProducts(WRITES);
  const random = seededRandom(5);
  const rates: Record<string, number> = {};

  for (const callers of [16, 1]) {
    async function time<Reply>(name: string, write: Write, products: StoredProduct[]): Promise<Reply[]> {
      const waiting = [...products];
      const replies: Reply[] = [];
      const send = async (): Promise<number> =>
        replies.push(await callShop(...write(waiting.pop()!, random)));
      const startedAt = performance.now();
      await flatOut(send, callers, () => waiting.length > 0);
      rates[`${name}, ${callers} at a time`] = (replies.length * 1000) / (performance.now() - startedAt);
      await untilIndexed(currentShop());
      return replies;
    }
    const replies = await time<StoredProduct & { variants: { id: string }[] }>(
      'Create',
      addProduct,
      neighbours,
    );
    const created = replies.map((product) => ({ ...product, variantId: product.variants[0]!.id }));
    await time('Change a price', changePrice, created);
    await time('Change stock', changeStock, created);
    await time('Delete', deleteProduct, created);
  }
  return rates;
}
