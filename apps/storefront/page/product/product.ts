import { api, bodyIfAny, bodyOf, type Product, type Variant } from '../api/client.js';
import { visitorHeaders } from '../api/visitor.js';
import { priceTag } from '../cards/price-tag.js';
import { byId, h } from '../dom.js';
import type { Money } from '../money.js';
import { hrefOf } from '../place.js';
import { shopMoney } from '../shop.js';
import { description } from './description.js';
import { gallery } from './gallery.js';
import { optionPicker } from './option-picker.js';

/** Shows a product, with the variant of that id or else the first in stock, and records the view. */
export async function showProduct(
  handle: string,
  variantId: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const params = { path: { handle } };
  const [money, product] = await Promise.all([
    shopMoney(signal),
    bodyOf(api.GET('/v1/products/{handle}', { params, signal })),
  ]);
  signal.throwIfAborted();
  void bodyIfAny(api.POST('/v1/products/{handle}/views', { params, headers: visitorHeaders }));

  const { variants } = product;
  const first =
    variants.find(({ id }) => id === variantId) ?? variants.find(({ available }) => available) ?? variants[0];
  const pictures = gallery(product);
  const offer = h('div', { class: 'offer', role: 'status' });
  const showVariant = (variant: Variant | undefined): void => {
    offer.replaceChildren(...offerOf(variant, money));
    pictures.show(variant?.image ?? product.images[0]?.url);
  };
  showVariant(first);
  const picker = optionPicker(product, first, (variant) => {
    showVariant(variant);
    history.replaceState(history.state, '', hrefOf({ product: handle, variant: variant?.id }));
  });

  byId('product').replaceChildren(
    breadcrumbs(product),
    h(
      'div',
      { class: 'details' },
      product.vendor !== null && h('p', { class: 'vendor', dir: 'auto' }, product.vendor),
      h('h1', { tabindex: '-1', dir: 'auto' }, product.title),
      offer,
      picker,
      description(product.descriptionHtml),
    ),
    pictures.element,
  );
}

function offerOf(variant: Variant | undefined, money: Money): HTMLElement[] {
  if (!variant) return [h('span', { class: 'stock' }, 'Not made in this combination')];
  const { price, compareAtPrice, available } = variant;
  return [
    priceTag({ minPrice: price, maxPrice: price, compareAtPrice }, money),
    h('span', { class: available ? 'stock available' : 'stock' }, available ? 'In stock' : 'Sold out'),
  ];
}

function breadcrumbs({ categories: [category] }: Product): HTMLElement {
  const slugs = category?.slug.split('/') ?? [];
  const links = (category?.path ?? []).map((name, depth) =>
    h('a', { href: hrefOf({ category: slugs.slice(0, depth + 1).join('/') }), dir: 'auto' }, name),
  );
  return h(
    'nav',
    { class: 'breadcrumbs', 'aria-label': 'Breadcrumbs' },
    h('a', { href: '/' }, 'All products'),
    ...links,
  );
}
