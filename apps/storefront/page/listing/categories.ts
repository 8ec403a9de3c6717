import type { Category } from '../api/client.js';
import { byId, h } from '../dom.js';
import { hrefOf, type Place } from '../place.js';

/** The rest wait behind a button, so that the keyboard need not pass hundreds of links. */
const SHOWN_AT_FIRST = 12;

/** The categories from the top of the tree down to `slug`. Empty if there is no such category. */
export function trailTo(slug: string | undefined, tree: Category[]): Category[] {
  for (const category of tree) {
    const below = trailTo(slug, category.children);
    if (category.slug === slug || below.length > 0) return [category, ...below];
  }
  return [];
}

/** Shows one level of the tree, under links to the levels above it. */
export function showCategories(place: Place, tree: Category[], trail: Category[]): void {
  const above = trail.filter(({ children }) => children.length > 0);
  const level = above.at(-1)?.children ?? tree;
  const isIndented = above.length > 0;
  const isShown = (category: Category, index: number): boolean =>
    index < SHOWN_AT_FIRST || category.slug === place.category;
  const rest = level.filter((category, index) => !isShown(category, index));

  byId('categories').hidden = tree.length === 0;
  byId('category-links').replaceChildren(
    ...[undefined, ...above].map((category) => item(place, category, false)),
    ...level.filter(isShown).map((category) => item(place, category, isIndented)),
  );
  if (rest.length === 0) return;

  const more = h('li', {}, h('button', {}, `${rest.length} more`));
  more.addEventListener('click', () => {
    const items = rest.map((category) => item(place, category, isIndented));
    more.replaceWith(...items);
    items[0]?.querySelector('a')?.focus();
  });
  byId('category-links').append(more);
}

function item(place: Place, category: Category | undefined, isIndented: boolean): HTMLElement {
  const link = h(
    'a',
    {
      href: hrefOf({ ...place, category: category?.slug, cursor: undefined }),
      'aria-current': category?.slug === place.category && 'page',
    },
    h('span', { dir: 'auto' }, category?.name ?? 'All products'),
  );
  // The tree counts the whole catalog, which would mislead beside a search or a price range.
  const isFiltered = (place.q ?? place.minPrice ?? place.maxPrice) !== undefined;
  if (category && !isFiltered) link.append(' ', h('small', {}, category.count.toLocaleString()));
  return h('li', { class: isIndented && 'below' }, link);
}
