import type { Card } from '../api/client.js';
import { h } from '../dom.js';
import type { Money } from '../money.js';

type Offer = Pick<Card, 'minPrice' | 'maxPrice' | 'compareAtPrice'>;

export function priceTag({ minPrice, maxPrice, compareAtPrice }: Offer, money: Money): HTMLElement {
  return h(
    'span',
    { class: 'price' },
    maxPrice > minPrice && h('small', {}, 'From '),
    h('b', {}, money.format(minPrice)),
    compareAtPrice !== null &&
      h('s', {}, h('span', { class: 'unseen' }, ' was '), money.format(compareAtPrice)),
  );
}
