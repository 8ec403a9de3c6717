import { seededRandom } from '../../test/support/seeded-random.mjs';
import { changePrice, type Request, type Write } from './admin-writes.js';
import { CATEGORIES, randomWord } from './catalog.js';
import { callShop } from './shop.js';
import { traffic, type StoredProduct, type View } from './views.js';

export const VISITORS = 1000;
const SORTS = ['newest', 'price', '-price', 'title'];

/** What shoppers and staff ask for, each with its share in a hundred requests. */
function requestKinds(
  random: () => number,
  writes: Write[],
): [share: number, request: (view: View<StoredProduct>) => Request][] {
  const pick = <Item>(items: Item[]): Item => items[Math.floor(random() * items.length)]!;
  return [
    [40, ({ product }) => [`/v1/products/${product.handle}`]],
    [24, ({ product }) => [`/v1/products?category=${pick(product.categories)}&sort=${pick(SORTS)}`]],
    [3, () => [`/v1/products?q=${randomWord(random)}`]],
    [3, () => [`/v1/facets?category=${pick(CATEGORIES)}`]],
    [1, () => ['/v1/categories']],
    [12, () => [`/v1/search/suggest?q=${randomWord(random).slice(0, pick([2, 3, 4, 5]))}`]],
    [12, ({ product }) => [`/v1/products/${product.handle}/views`, { method: 'POST' }]],
    [2, () => ['/v1/trending']],
    [2, () => ['/v1/me/recently-viewed']],
    [writes.length > 0 ? 1 : 0, ({ product }) => pick(writes)(product, random)],
  ];
}

/** Resolves to a function that sends the next request of an endless mix, to each replica in turn. */
export async function storefrontMix(
  replicas: string[],
  { writes = [changePrice], seed = 31 } = {},
): Promise<() => Promise<unknown>> {
  const nextView = await traffic(VISITORS, 0, seed);
  const random = seededRandom(seed + 1);
  const kinds = requestKinds(random, writes).flatMap(([share, request]) =>
    Array.from({ length: share }, () => request),
  );
  let sent = 0;
  return () => {
    const view = nextView();
    const [path, call] = kinds[Math.floor(random() * kinds.length)]!(view);
    return callShop(path, {
      headers: { 'x-visitor-id': view.visitor, 'x-forwarded-for': view.address },
      replica: replicas[sent++ % replicas.length]!,
      ...call,
    });
  };
}
