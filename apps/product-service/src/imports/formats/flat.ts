import { categoryOf, htmlOf, isBackInStock, listOf, skuOf, stockOf, textOrNull, yesOrNo } from './cells.js';
import type { Layout } from './layout.js';
import { RowError, type Row } from './row.js';
import { sellingPrice } from './sale.js';
import { statusOf } from './status.js';

const IMAGE_URL = /\.(jpe?g|png|webp|gif|avif)(\?|$)/i;
// An image URL can hold commas itself, so one splits only before the next URL.
const BETWEEN_URLS = /[,;|\s](?=https?:\/\/)/i;
const TOTAL = /^(grand |sub-?)?totals?:?$/i;

/** One product, with one variant, in each row or object. */
export const flat: Layout = {
  names: () => [],
  owner: () => undefined,
  orphanReason: () => undefined,

  identityKeys: ({ cells }) => ({
    handle: cells.handle,
    id: cells.id,
    sku: skuOf(cells),
    url: cells.url,
    title: cells.title,
  }),

  product(row) {
    const { cells, lists } = row;
    const described = cells.sku || cells.url || cells.vendor || cells.category || cells.description;
    if (TOTAL.test(cells.title!) && !described) {
      throw new RowError('The row looks like a total, not a product. Give it a SKU if it is one.');
    }
    return {
      title: cells.title!,
      handle: textOrNull(cells.handle),
      id: cells.id,
      url: cells.url,
      sku: skuOf(cells),
      descriptionHtml: htmlOf(cells.description),
      vendor: textOrNull(cells.vendor),
      status: statusOf(cells),
      tags: lists?.tags ?? listOf(cells.tags, /[,|]/),
      categories: categoriesOf(row)?.map(categoryOf).filter(Boolean),
      images: imageUrlsOf(row)?.map((url) => ({ url, alt: null })),
    };
  },

  variant({ cells }, _head, { prices, now }) {
    // Feeds fill the sale price with zero for what is not on sale.
    const priced = prices.read(cells, 'salePrice') === 0 ? { ...cells, salePrice: '' } : cells;
    return {
      options: {},
      ...sellingPrice(priced, prices, now),
      sku: skuOf(cells),
      stock: stockOf(cells),
      backInStock: isBackInStock(cells),
      allowBackorder: yesOrNo('backorder', cells.allowBackorder),
    };
  },
};

/** An array holds the levels of one path, unless its items are paths themselves. */
function categoriesOf({ cells, lists }: Row): string[] | undefined {
  const items = lists?.category;
  if (!items) return cells.category === undefined ? undefined : [cells.category];
  return items.some((item) => item.includes('>')) ? items : [items.join('>')];
}

function imageUrlsOf({ cells, lists }: Row): string[] | undefined {
  const urls = lists?.image ?? listOf(cells.image, BETWEEN_URLS);
  if (urls) return urls.map((url) => url.replace(/[,;|]$/, '').trim());
  return cells.url && IMAGE_URL.test(cells.url) ? [cells.url] : undefined;
}
