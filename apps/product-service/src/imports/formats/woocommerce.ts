import { decodeHTMLStrict } from 'entities';
import { categoryOf, htmlOf, isBackInStock, listOf, optionsOf, skuOf, stockOf, yesOrNo } from './cells.js';
import type { Layout } from './layout.js';
import type { ParsedVariant } from './parsed-product.js';
import { quote, RowError, type Cells } from './row.js';
import { sellingPrice } from './sale.js';
import { statusOf } from './status.js';

/** Each row is a product, or a variation of the variable product that its Parent cell names. */
export const woocommerce: Layout = {
  names({ cells }) {
    if (typeOf(cells) !== 'variable') return [];
    return [cells.sku ?? '', cells.id ? `id:${cells.id}` : ''].filter(Boolean);
  },
  owner: ({ cells }) => (typeOf(cells) === 'variation' ? cells.parent : undefined),
  orphanReason: ({ cells }) =>
    typeOf(cells) === 'variation'
      ? `The variation's parent ${quote(cells.parent ?? '')} must name exactly one variable product in this file.`
      : undefined,

  identityKeys: ({ cells }) => ({ id: cells.id, sku: skuOf(cells), title: cells.title }),

  product({ cells }) {
    if (typeOf(cells) === 'grouped') {
      throw new RowError('A grouped product only lists others, and has no price of its own.');
    }
    const description = cells.description || (cells.shortDescription ?? cells.description);
    return {
      title: decodeHTMLStrict(cells.title!),
      id: cells.id,
      sku: skuOf(cells),
      descriptionHtml: htmlOf(description && unescapeLineBreaks(description)),
      vendor: firstOf(namesOf(cells.vendor)),
      status: statusOf(cells),
      tags: namesOf(cells.tags),
      categories: namesOf(cells.category)?.map(categoryOf).filter(Boolean),
      images: listOf(cells.image)?.map((url) => ({ url, alt: null })),
    };
  },

  variant({ cells }, head, { prices, now }) {
    const type = typeOf(cells);
    if (type === 'variable') return undefined;
    const isVariation = type === 'variation';
    const options = isVariation ? optionsOf(cells, cells) : [];
    return {
      options: Object.fromEntries(
        options.map(([name, value]) => [
          decodeHTMLStrict(name),
          decodeHTMLStrict(value.replaceAll('\\,', ',')),
        ]),
      ),
      ...sellingPrice(cells, prices, now),
      sku: skuOf(cells),
      ...availability(cells, head.cells),
      image: isVariation ? firstOf(listOf(cells.image)) : undefined,
    };
  },
};

/** WooCommerce writes a line break as `\n`, and doubles the backslash where the text itself had those two characters. */
function unescapeLineBreaks(text: string): string {
  return text.replace(/\\?\\n/g, (escape) => (escape === '\\n' ? '\n' : '\\n'));
}

function typeOf({ type }: Cells): string {
  const words = listOf(type?.toLowerCase()) ?? [];
  return words.find((word) => word !== 'virtual' && word !== 'downloadable') ?? 'simple';
}

function availability(
  cells: Cells,
  parent: Cells,
): Pick<ParsedVariant, 'stock' | 'backInStock' | 'allowBackorder'> {
  // A variation that the shop has switched off keeps its place, but cannot be bought.
  if (cells !== parent && /^(0|false)$/i.test(cells.published ?? '')) {
    return { stock: 0, allowBackorder: false };
  }
  const counted = cells.stock?.toLowerCase() === 'parent' ? parent : cells;
  const stock = stockOf(counted);
  // With no count, "out of stock" is the last word: WooCommerce writes "backorder" for what can still be ordered.
  if (!counted.stock && stock === 0) return { stock, allowBackorder: false };
  return {
    stock,
    backInStock: isBackInStock(counted),
    allowBackorder:
      counted.inStock?.toLowerCase() === 'backorder' || yesOrNo('backorders', counted.allowBackorder),
  };
}

function namesOf(text: string | undefined): string[] | undefined {
  return listOf(text)?.map((name) => decodeHTMLStrict(name));
}

function firstOf(items: string[] | undefined): string | null | undefined {
  return items && (items[0] ?? null);
}
