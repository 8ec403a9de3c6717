import { api, bodyIfAny, bodyOf, type Category, type Query } from '../api/client.js';
import { cardLink } from '../cards/card.js';
import { landscape } from '../cards/landscape.js';
import { byId, h } from '../dom.js';
import { hrefOf, isNarrowed, type Place } from '../place.js';
import { showTrending } from '../shelves.js';
import { shopMoney } from '../shop.js';
import { showCategories, trailTo } from './categories.js';
import { showPager } from './pager.js';
import { showPriceFilter } from './price-filter.js';
import { showSort } from './sort.js';

/** Fills rows of two, three and four. */
const PAGE_LENGTH = 12;
const BANNER_WIDTH = 1800;

/** Shows one page of the products that match the place's search, category and prices. */
export async function showListing(place: Place, signal: AbortSignal): Promise<void> {
  const { q, category, sort, cursor } = place;
  const query = { ...filterOf(place), sort, cursor, limit: PAGE_LENGTH } satisfies Query<'/v1/products'>;
  const [money, page, tree] = await Promise.all([
    shopMoney(signal),
    bodyOf(api.GET('/v1/products', { params: { query }, signal })),
    bodyOf(api.GET('/v1/categories', { signal })),
  ]);
  signal.throwIfAborted();

  byId('listing-title').textContent = q
    ? `Results for “${q}”`
    : (trailTo(category, tree.items).at(-1)?.name ?? category ?? 'Find your next favourite thing');
  byId('banner').classList.toggle('plain', q !== undefined);
  byId('banner-art').replaceChildren(landscape(category ?? 'all products', BANNER_WIDTH));
  showCategories(place, tree.items);
  showPriceFilter(place, money);
  showSort(place);
  byId('cards').replaceChildren(...page.items.map((card) => cardLink(card, money, 'results')));
  byId('nothing').hidden = page.items.length > 0;
  byId('nothing').replaceChildren(...whyNothing(place));
  showPager(place, page.nextCursor);
  void showCounts(place, tree.items, signal);
  void showTrending(place, signal);
}

function filterOf({ q, category, minPrice, maxPrice }: Place): Query<'/v1/facets'> {
  return { q, category: category ? [category] : undefined, minPrice, maxPrice };
}

/** Counting can take longer than listing, so the products do not wait for it. */
async function showCounts(place: Place, tree: Category[], signal: AbortSignal): Promise<void> {
  byId('total').textContent = '';
  const facets = await bodyIfAny(api.GET('/v1/facets', { params: { query: filterOf(place) }, signal }));
  if (!facets || signal.aborted) return;
  byId('total').textContent = `${facets.total.toLocaleString()} product${facets.total === 1 ? '' : 's'}`;
  if (isNarrowed(place)) showCategories(place, tree, facets);
}

function whyNothing(place: Place): HTMLElement[] {
  if (hrefOf({ ...place, sort: undefined }) === '/') {
    return [
      h('h2', {}, 'The shelves are empty'),
      h('p', {}, 'Products appear here as soon as they are added.'),
    ];
  }
  return [
    h('h2', {}, 'No products match'),
    h('p', {}, 'Try other words, another category or a wider range of prices.'),
    h('a', { class: 'button', href: '/' }, 'See all products'),
  ];
}
