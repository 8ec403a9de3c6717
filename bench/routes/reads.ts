import type * as Cursor from '../../apps/product-service/src/catalog/listing/cursor.js';
import { asAdmin } from '../shop/admin-writes.js';
import { built } from '../shop/built.js';
import { CATEGORIES, randomWord } from '../shop/catalog.js';
import type { Call } from '../shop/shop.js';
import { visitorId } from '../shop/views.js';
import { VISITORS } from './activity.js';
import type { Sample } from './samples.js';

const { encodeCursor } = await built<typeof Cursor>('catalog/listing/cursor');

/** One row of the report. */
export interface Read {
  name: string;
  /** Exempt reads have no limit. Admin reads may take longer than the storefront's, but must not grow either. */
  kind: 'storefront' | 'exempt' | 'admin';
  /** `a` and `b` are unrelated products: filters from one find something, and filters from both often do not. */
  path: (a: Sample, b: Sample) => string;
  call?: () => Call;
}

type Paths = Record<string, Read['path']>;

function rows(kind: Read['kind'], paths: Paths, call?: () => Call): Read[] {
  return Object.entries(paths).map(([name, path]) => ({ name, kind, path, ...(call && { call }) }));
}

function cursorAt({ serial, price, titleKey, id }: Sample, sort: Cursor.Sort): string {
  const position = sort === 'newest' ? [serial] : [sort === 'title' ? titleKey : price, id];
  return `sort=${sort}&cursor=${encodeCursor(sort, position)}`;
}

const band = ({ price }: Sample): string =>
  `minPrice=${Math.floor(price * 0.8)}&maxPrice=${Math.ceil(price * 1.2)}`;

/** Every read of the service, with queries drawn from `random`. */
export function reads(random: () => number, shopper: Call): Read[] {
  const below = (count: number): number => Math.floor(random() * count);
  const pick = <Item>(items: readonly Item[]): Item => items[below(items.length)]!;
  const sort = (): Cursor.Sort => pick(['newest', 'price', '-price', 'title'] as const);
  const list = (filter: string, order: string = sort()): string => `/v1/products?${filter}&sort=${order}`;
  const typed = (word: string): string => word.slice(0, 1 + below(6));
  const visitor = (): Call => ({ headers: { 'x-visitor-id': visitorId(below(VISITORS)) } });

  return [
    ...rows('storefront', {
      Product: (a) => `/v1/products/${a.handle}`,
      'Products by id': (a, b) => `/v1/products?ids=${a.id}&ids=${b.id}`,
      'List, newest': () => list('', 'newest'),
      'List, by price': () => list('', pick(['price', '-price'])),
      'List, by title': () => list('', 'title'),
      Category: (a) => list(`category=${pick([a.aisle, a.shelf])}`),
      Vendor: (a) => list(`vendor=${a.vendor}`),
      Tag: (a) => list(`tag=${a.tag}`),
      'Price band': (a) => list(band(a)),
      'Exact price': (a) => list(`minPrice=${a.price}&maxPrice=${a.price}`),
      'In stock, sold out or on sale': () => list(pick(['available=true', 'available=false', 'onSale=true'])),
      'Either of two vendors': (a, b) => list(`vendor=${a.vendor}&vendor=${b.vendor}`),
      'Deep page': (a) => `/v1/products?${cursorAt(a, sort())}`,
      'Deep page of a category': (a) => `/v1/products?category=${a.aisle}&${cursorAt(a, sort())}`,
      'Category + price': (a) => list(`category=${a.aisle}&${band(a)}`),
      'Category + vendor': (a) => list(`category=${a.aisle}&vendor=${a.vendor}`),
      'Category + tag + in stock': (a) => list(`category=${a.aisle}&tag=${a.tag}&available=true`),
      'Category + on sale + price': (a) => list(`category=${a.shelf}&onSale=true&${band(a)}`),
      'Tag tied to price + category': (a) => list(`tag=${pick(['premium', 'bargain'])}&category=${a.aisle}`),
      'Rare: vendor + tag + category': (a, b) => list(`vendor=${a.vendor}&tag=${b.tag}&category=${b.shelf}`),
      'Rare: sold out + on sale + price': (a) => list(`available=false&onSale=true&${band(a)}`),
      'Empty: tag + price': (a) =>
        list(pick([`tag=premium&maxPrice=19999`, `tag=bargain&minPrice=${1000 + a.price}`])),
      'Empty: category + price': () => list(`category=${pick(CATEGORIES)}&minPrice=${100_000 + below(1000)}`),
      'Search, a word': (a) => list(`q=${a.words[0]}`, 'relevance'),
      'Search, a word, sorted': (a) => list(`q=${a.words[0]}`),
      'Search, the start of a word': (a) => list(`q=${typed(a.words[0]!)}`, 'relevance'),
      'Search, a SKU': (a) => list(`q=${a.sku}`, 'relevance'),
      'Search, no match': () => list(`q=${randomWord(random)}x`, 'relevance'),
      'Search + category + price': (a, b) => list(`q=${a.words[0]}&category=${b.aisle}&${band(b)}`),
      'Search, a start + vendor + tag': (a, b) =>
        list(`q=${typed(a.words[0]!)}&vendor=${b.vendor}&tag=${a.tag}`, 'relevance'),
      'Category tree': () => '/v1/categories',
      Suggestions: (a) => `/v1/search/suggest?q=${typed(a.words[0]!)}`,
      Trending: (a) => `/v1/trending?category=${pick(['', a.aisle])}`,
      'Price drops': () => '/v1/price-drops',
      Leaderboard: () => `/v1/leaderboard?period=${pick(['all', 'month', 'week'])}`,
      'Stores nearby': () => `/v1/stores/nearby?lat=${40 + below(10)}&lng=${below(10)}&radiusKm=100`,
      Shop: () => '/v1/shop',
    }),
    ...rows('storefront', { 'A view': (a) => `/v1/products/${a.handle}/views` }, () => ({
      ...visitor(),
      method: 'POST',
    })),
    ...rows(
      'storefront',
      { 'Recently viewed': () => '/v1/me/recently-viewed', Session: () => '/v1/me/session' },
      visitor,
    ),
    ...rows(
      'storefront',
      {
        'Board of friends': () => '/v1/me/leaderboard',
        Following: () => '/v1/me/following',
        Streak: () => '/v1/me/streak',
      },
      () => shopper,
    ),
    ...rows(
      'admin',
      {
        'Admin: product': (a) => `/v1/admin/products/${a.id}`,
        'Admin: list, deep page': (a) => `/v1/admin/products?cursor=${encodeCursor('newest', [a.serial])}`,
        'Admin: sales': () => '/v1/admin/sales',
        'Admin: audience': () => '/v1/admin/audience',
      },
      () => asAdmin('GET'),
    ),
    ...rows('exempt', {
      'Search, several words': (a, b) => list(`q=${a.words[0]}+${pick([a, b]).words[1]}`, 'relevance'),
      'Suggestions, two words': (a) => `/v1/search/suggest?q=${a.words[0]}+${typed(a.words[1]!)}`,
      'Facets, whole catalog': () => '/v1/facets',
      'Facets of a category': (a) => `/v1/facets?category=${a.aisle}`,
      'Facets of a search': (a) => `/v1/facets?q=${a.words[0]}&available=true`,
    }),
  ];
}
