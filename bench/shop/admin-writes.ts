import { randomWord } from './catalog.js';
import { currentShop, type Call } from './shop.js';
import type { StoredProduct } from './views.js';

export type Request = [path: string, call?: Call];
export type Write = (product: StoredProduct, random: () => number) => Request;

export function asAdmin(method: Call['method'], body?: object): Call {
  const authorization = `Bearer ${currentShop().adminKey}`;
  if (!body) return { method, headers: { authorization } };
  return {
    method,
    headers: { authorization, 'content-type': 'application/json' },
    body: JSON.stringify(body),
  };
}

const randomPrice = (random: () => number): number => Math.ceil(random() * 200) * 100 - 1;

export const changePrice: Write = ({ id, variantId }, random) => [
  `/v1/admin/products/${id}`,
  asAdmin('PATCH', { variants: [{ id: variantId, price: randomPrice(random) }] }),
];

export const changeStock: Write = ({ variantId }) => [
  `/v1/admin/variants/${variantId}/stock`,
  asAdmin('POST', { delta: 1 }),
];

/** A new product on the same shelf. */
export const addProduct: Write = ({ categories }, random) => [
  '/v1/admin/products',
  asAdmin('POST', {
    title: Array.from({ length: 5 }, () => randomWord(random)).join(' '),
    vendor: randomWord(random),
    categories: [categories[1]!.replace('aisle-', 'Aisle ').replace('/shelf-', ' > Shelf ')],
    variants: [{ price: randomPrice(random), stock: 10 }],
  }),
];
