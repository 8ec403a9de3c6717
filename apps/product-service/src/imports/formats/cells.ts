import { escapeText } from 'entities';
import { PRODUCT_LIMITS } from '../../catalog/products/product-input.schemas.js';
import { type Cells, quote, RowError } from './row.js';

// Each reader here gives undefined for a column that the file lacks.

const YES = /^(1(\.0+)?|true|t|yes|y|x|s[ií]|oui|ja|vrai|wahr|verdadero|continue|notify|backorder)$/i;
const NO = /^(0(\.0+)?|false|f|no|n|non|nein|faux|falsch|falso|deny|)$/i;
/** 12, 12.00 or 1,200. Three zeros after a mark could be thousands or decimals, so 1,000 alone is refused. */
const WHOLE_COUNT = /^[-−]?(\d{1,9}([.,]00?)?|[1-9]\d{0,2}((?![.,]000$)[,'\s]\d{3}|,\d{3},\d{3}))$/;
/** A closing tag, a common opening tag or an entity. */
const MARKUP = /<\/[a-z][a-z\d]*>|<(p|br|hr|li|img|div)\b[^<>]*>|&(#\d+|#x[\da-f]+|[a-z]{2,8});/i;

export function textOrNull(text: string | undefined): string | null | undefined {
  return text === '' ? null : text;
}

/** Drops the apostrophe that keeps a spreadsheet from treating a SKU as a number. */
export function skuOf({ sku }: Cells): string | null | undefined {
  return textOrNull(sku?.replace(/^'(?=\d)/, ''));
}

export function yesOrNo(label: string, text: string | undefined): boolean | undefined {
  if (text === undefined) return undefined;
  if (YES.test(text)) return true;
  if (NO.test(text)) return false;
  throw new RowError(`The ${label} cell ${quote(text)} is unknown. Write true or false.`);
}

/** The counted stock; without a count, 0 if the row says that it is out of stock. */
export function stockOf({ stock, inStock }: Cells): number | null | undefined {
  if (!stock) {
    if (inStock && !yesOrNo('in stock', inStock)) return 0;
    return stock === undefined ? undefined : null;
  }
  if (WHOLE_COUNT.test(stock)) return Number(stock.replace(/[.,]00?$|[,'\s]/g, '').replace('−', '-'));
  throw new RowError(`The stock ${quote(stock)} is not a plain whole number. Write it like 1200.`);
}

/** Without a stock column, "in stock" leaves a count alone, but must still undo "out of stock". */
export function isBackInStock({ stock, inStock }: Cells): true | undefined {
  return (stock === undefined && yesOrNo('in stock', inStock)) || undefined;
}

/** The distinct items of a list, trimmed. In a list split by commas, `\,` is a comma. */
export function listOf(text: string | undefined, separator = /(?<!\\),/): string[] | undefined {
  const items = text?.split(separator).map((item) => item.replaceAll('\\,', ',').trim());
  return items && [...new Set(items)].filter(Boolean);
}

/** A category path, with its levels split by `>` or a bar, in the catalog's spelling. */
export function categoryOf(text: string): string {
  const levels = text.split(/[>|]/).map((level) => level.trim());
  return levels.filter(Boolean).join(' > ');
}

/** HTML is kept as it is. Plain text is escaped, and keeps its line breaks. */
export function htmlOf(text: string | undefined): string | undefined {
  return !text || MARKUP.test(text) ? text : escapeText(text).replace(/\r?\n/g, '<br>');
}

/** The row's options by number, named by `names`: the row itself, or its product's first row. */
export function optionsOf(cells: Cells, names: Cells): [name: string, value: string][] {
  const options: [string, string][] = [];
  for (const [field, value] of Object.entries(cells)) {
    const number = value && /^option(\d+)Value$/.exec(field)?.[1];
    if (!number) continue;
    const nameField = `option${Number(number)}Name` as const;
    const name = names[nameField] || cells[nameField] || `Option ${number}`;
    // Checked this early because every variant repeats it, though the file has it once.
    if (name.length > PRODUCT_LIMITS.nameLength) {
      throw new RowError(
        `The option name ${quote(name)} is over ${PRODUCT_LIMITS.nameLength} characters. Shorten it.`,
      );
    }
    options.push([name, value]);
  }
  return options;
}
