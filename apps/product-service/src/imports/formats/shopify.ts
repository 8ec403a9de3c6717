import { categoryOf, htmlOf, listOf, optionsOf, skuOf, stockOf, textOrNull, yesOrNo } from './cells.js';
import type { Layout } from './layout.js';
import type { ParsedProduct } from './parsed-product.js';
import { quote, RowError, type Cells, type Row } from './row.js';
import { statusOf } from './status.js';

/** A handle's first titled row describes the product. Any of its rows can add a variant or image. */
export const shopify: Layout = {
  names: ({ cells }) => (cells.handle && cells.title ? [cells.handle] : []),
  owner: ({ cells }) => cells.handle || undefined,
  orphanReason: ({ cells }) =>
    cells.handle && !cells.title
      ? `No readable row gives a title to the handle ${quote(cells.handle)}.`
      : undefined,

  identityKeys: ({ cells }) => ({ handle: cells.handle, sku: skuOf(cells), title: cells.title }),

  product({ cells }, rows) {
    const category = cells.category || (cells.type ?? cells.category);
    return {
      title: cells.title!,
      handle: textOrNull(cells.handle),
      descriptionHtml: htmlOf(cells.description),
      vendor: textOrNull(cells.vendor),
      // To Shopify an empty Published cell does not mean unpublished.
      status: statusOf({ status: cells.status, published: cells.published || undefined }),
      tags: listOf(cells.tags),
      categories: category === undefined ? undefined : [categoryOf(category)].filter(Boolean),
      images: cells.image === undefined ? undefined : imagesOf(rows),
    };
  },

  variant({ cells }, head, { prices }) {
    const options = optionsOf(cells, head.cells);
    if (!cells.price && options.length === 0) return undefined;
    const price = prices.read(cells, 'price');
    // Shopify takes an empty price for 0, which would give the product away for a forgotten cell.
    if (typeof price !== 'number') throw new RowError('The variant has no price. Write 0 if it is free.');
    const isPlaceholder = ([name, value]: [string, string]): boolean =>
      /^default title$/i.test(value) || (/^title$/i.test(name) && value === head.cells.title);
    return {
      options: Object.fromEntries(options.filter((option) => !isPlaceholder(option))),
      price,
      compareAtPrice: prices.read(cells, 'compareAtPrice'),
      sku: skuOf(cells),
      stock: trackedStock(cells),
      allowBackorder: yesOrNo('inventory policy', cells.allowBackorder),
      image: textOrNull(cells.variantImage),
    };
  },
};

function trackedStock(cells: Cells): number | null | undefined {
  if (cells.stockTracker === '') return null;
  return cells.stockTracker && cells.stock === '' ? 0 : stockOf(cells);
}

function imagesOf(rows: Row[]): ParsedProduct['images'] {
  const position = ({ cells }: Row): number => Number(cells.imagePosition) || Number.MAX_VALUE;
  const alts = new Map<string, string | null>();
  for (const { cells } of rows.toSorted((a, b) => position(a) - position(b))) {
    if (cells.image && !alts.has(cells.image)) alts.set(cells.image, cells.imageAlt || null);
  }
  return [...alts].map(([url, alt]) => ({ url, alt }));
}
