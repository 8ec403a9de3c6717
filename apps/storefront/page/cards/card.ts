import type { Card } from '../api/client.js';
import { h } from '../dom.js';
import type { Money } from '../money.js';
import { hrefOf } from '../place.js';
import { picture } from './picture.js';
import { priceTag } from './price-tag.js';

/** A list item that opens the product. Its id lets the back button return the focus to it. */
export function cardLink(card: Card, money: Money, list: 'results' | 'trending' | 'recent'): HTMLElement {
  const attributes = {
    id: `${list}-${card.id}`,
    class: list === 'results' ? 'card' : 'card small',
    href: hrefOf({ product: card.handle }),
  };
  return h('li', {}, h('a', attributes, ...cardContent(card, money)));
}

export function cardContent(card: Card, money: Money): HTMLElement[] {
  const badge = card.available
    ? card.compareAtPrice !== null && h('span', { class: 'badge sale' }, 'Sale')
    : h('span', { class: 'badge' }, 'Sold out');
  return [
    picture(card.handle, card.images[0]?.url),
    h(
      'div',
      { class: 'card-text' },
      h('span', { class: 'title', dir: 'auto' }, card.title),
      card.vendor !== null && h('span', { class: 'vendor', dir: 'auto' }, card.vendor),
      priceTag(card, money),
      badge,
    ),
  ];
}
