import type { Category, Facets } from '../api/client.js';
import { byId, h } from '../dom.js';
import { hrefOf, isNarrowed, type Place } from '../place.js';

/** The rest wait behind a button, so that the keyboard need not pass hundreds of links. */
const SHOWN_AT_FIRST = 12;
/** Leaves the end of the link before in view, to show that the row scrolls. */
const PEEK_PX = 48;

const list = byId('category-links');

/** The categories from the top of the tree down to `slug`. Empty if there is no such category. */
export function trailTo(slug: string | undefined, tree: Category[]): Category[] {
  for (const category of tree) {
    const below = trailTo(slug, category.children);
    if (category.slug === slug || below.length > 0) return [category, ...below];
  }
  return [];
}

/**
 * Shows one level of the tree, under links to the levels above it. The tree counts the whole catalog, which would
 * mislead beside a search or a price range, so those take their counts from `facets`, once there are any.
 */
export function showCategories(place: Place, tree: Category[], facets?: Facets): void {
  const above = trailTo(place.category, tree).filter(({ children }) => children.length > 0);
  const level = above.at(-1)?.children ?? tree;
  const matches = facets && new Map(facets.categories.map(({ value, count }) => [value, count]));
  const countOf = ({ slug, count }: Category): number | undefined =>
    isNarrowed(place) ? matches?.get(slug) : count;

  const largest = level
    .filter(({ slug }) => matches?.has(slug) ?? true)
    .toSorted((a, b) => (countOf(b) ?? b.count) - (countOf(a) ?? a.count))
    .slice(0, SHOWN_AT_FIRST);
  const rest = new Set(level.filter((one) => !largest.includes(one) && one.slug !== place.category));
  const itemsOf = (categories: Category[], isIndented: boolean): HTMLElement[] =>
    categories.map((category) =>
      h('li', { class: isIndented && 'below' }, link(place, category, countOf(category))),
    );
  const draw = (shown: Category[], focusedId: string): void => {
    list.replaceChildren(
      h('li', {}, link(place)),
      ...itemsOf(above, false),
      ...itemsOf(shown, above.length > 0),
    );
    document.getElementById(focusedId)?.focus();
  };

  byId('categories').hidden = tree.length === 0;
  draw(
    level.filter((category) => !rest.has(category)),
    list.querySelector(':focus')?.id ?? '',
  );
  // The list has no size until its view has been revealed.
  requestAnimationFrame(scrollToCurrent);
  const [firstOfRest] = rest;
  if (!firstOfRest) return;
  const more = h('button', {}, `${rest.size} more`);
  more.addEventListener('click', () => draw(level, linkId(firstOfRest)));
  list.append(h('li', {}, more));
}

function link(place: Place, category?: Category, count?: number): HTMLElement {
  return h(
    'a',
    {
      id: linkId(category),
      href: hrefOf({ ...place, category: category?.slug, cursor: undefined }),
      'aria-current': category?.slug === place.category && 'page',
    },
    h('span', { dir: 'auto' }, category?.name ?? 'All products'),
    count !== undefined && h('small', {}, ` ${count.toLocaleString()}`),
  );
}

function linkId(category: Category | undefined): string {
  return `category/${category?.slug ?? ''}`;
}

/** On a phone the links are one row, in which a deep category and those under it lie far to the right. */
function scrollToCurrent(): void {
  const current = list.querySelector('[aria-current]');
  if (current)
    list.scrollLeft += current.getBoundingClientRect().x - list.getBoundingClientRect().x - PEEK_PX;
}
