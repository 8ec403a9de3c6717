import type { Query } from './api/client.js';

export type Sort = NonNullable<Query<'/v1/products'>['sort']>;

export const SORT_LABELS: Record<Sort, string> = {
  relevance: 'Best match',
  newest: 'Newest',
  price: 'Lowest price',
  '-price': 'Highest price',
  title: 'Name',
};

/** All that decides what the page shows. It lives in the URL, with prices in minor units. */
export interface Place {
  product?: string;
  variant?: string;
  q?: string;
  category?: string;
  minPrice?: number;
  maxPrice?: number;
  sort?: Sort;
  cursor?: string;
}

export function currentPlace(): Place {
  const params = new URLSearchParams(location.search);
  const text = (name: keyof Place): string | undefined => params.get(name)?.trim() || undefined;
  const amount = (name: keyof Place): number | undefined =>
    /^\d+$/.test(text(name) ?? '') ? Number(text(name)) : undefined;
  return {
    product: text('product'),
    variant: text('variant'),
    q: text('q'),
    category: text('category'),
    minPrice: amount('minPrice'),
    maxPrice: amount('maxPrice'),
    sort: sortNamed(text('sort')),
    cursor: text('cursor'),
  };
}

/** Whether a search or a price range leaves out some of a category's products. */
export function isNarrowed({ q, minPrice, maxPrice }: Place): boolean {
  return (q ?? minPrice ?? maxPrice) !== undefined;
}

export function sortNamed(name = ''): Sort | undefined {
  return Object.hasOwn(SORT_LABELS, name) ? (name as Sort) : undefined;
}

export function hrefOf(place: Place): string {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(place)) if (value !== undefined) params.set(name, String(value));
  return String(params) ? `/?${params}` : '/';
}
