import {
  COLUMN_NAMES,
  type Field,
  FIELDS,
  type Format,
  OPTION_NAMES,
  SHOPIFY_ONLY_NAMES,
} from './column-names.js';
import { CatalogFileError } from './parsed-product.js';
import { quote } from './row.js';

export type ColumnMap = Record<string, string>;
/** The position in the header of each field that it has. */
export type Columns = Map<Field, number>;

export const MAX_COLUMNS = 5000;
const REQUIRED = ['title', 'price'] as const;
const OPTION_FIELD = /^option\d+(Name|Value)$/;

/** A column's name without what varies between files: case, accents, spacing, a currency. */
function fold(name: string): string {
  const folded = name
    .replace(/\((USD|EUR|GBP|CAD|AUD|CHF|JPY|INR)\)/i, '')
    .normalize('NFKD')
    .toLowerCase()
    .replaceAll('ı', 'i')
    .replace(/[^\p{L}\p{N}]/gu, '');
  return folded || name.trim();
}

const foldAll = (names: string): string[] => names.split('|').map(fold);
const foldedNames = (format: Format): Map<Field, string[]> =>
  new Map(Object.entries(COLUMN_NAMES[format]).map(([f, names]) => [f as Field, foldAll(names!)]));

const KNOWN = {
  shopify: foldedNames('shopify'),
  woocommerce: foldedNames('woocommerce'),
  flat: foldedNames('flat'),
};
// A hand-made file with a "Regular price" is read as WooCommerce, and must keep its other columns.
for (const [field, names] of KNOWN.flat) {
  KNOWN.woocommerce.set(field, [...(KNOWN.woocommerce.get(field) ?? []), ...names]);
}
const SHOPIFY = foldAll(SHOPIFY_ONLY_NAMES);
const OPTION_PARTS = new Map(
  (['Name', 'Value'] as const).flatMap((part) =>
    foldAll(OPTION_NAMES[part].replaceAll('#', '0')).map((name) => [name, part] as const),
  ),
);

/** Tells which platform wrote a CSV header. */
export function formatOf(header: string[], map: ColumnMap): Format {
  const names = new Set(header.map(fold));
  const has = (format: Format, field: Field): boolean =>
    KNOWN[format].get(field)!.some((name) => names.has(name));
  if (SHOPIFY.some((name) => names.has(name))) return 'shopify';
  if ('parent' in map || (has('woocommerce', 'type') && has('woocommerce', 'parent'))) return 'woocommerce';
  return has('woocommerce', 'price') && !has('flat', 'price') ? 'woocommerce' : 'flat';
}

/** Finds each field's column. A mapped field has only the column that `map` names. */
export function findColumns(header: string[], format: Format, map: ColumnMap): Columns {
  const names = header.map(fold);
  const columns: Columns = new Map();
  for (const [field, known] of KNOWN[format]) {
    const name = known.find((candidate) => names.includes(candidate));
    if (name) columns.set(field, names.indexOf(name));
  }
  if (format !== 'flat') for (const { field, index } of optionColumns(names)) columns.set(field, index);
  for (const [field, name] of Object.entries(map) as [Field, string][]) {
    const exact = header.findIndex((column) => column.trim() === name);
    const index = exact >= 0 ? exact : names.indexOf(fold(name));
    if (index >= 0) columns.set(field, index);
    else columns.delete(field);
  }
  return columns;
}

/** The columns of options' names and values, in the order of the options' numbers. */
function optionColumns(foldedHeader: string[]): { field: Field; index: number }[] {
  return foldedHeader
    .flatMap((name, index) => {
      const part = OPTION_PARTS.get(name.replace(/\d+/, '0'));
      const number = Number(/\d+/.exec(name)?.[0]);
      return part ? [{ number, field: `option${number}${part}` as const, index }] : [];
    })
    .sort((a, b) => a.number - b.number);
}

export function isComplete(columns: Columns): boolean {
  return REQUIRED.every((field) => columns.has(field));
}

/** Refuses a `map` that names no field or no column, and a header without a title or price. */
export function checkColumns(header: string[], columns: Columns, map: ColumnMap): void {
  const more = header.length > 30 ? ', …' : '';
  const found = `The file's columns are ${header.slice(0, 30).map(quote).join(', ')}${more}.`;
  for (const [field, name] of Object.entries(map)) {
    if (!FIELDS.some((known) => known === field) && !OPTION_FIELD.test(field)) {
      throw new CatalogFileError(
        `The map names ${quote(field)}, which is no field. Use one of ${FIELDS.join(', ')}.`,
      );
    }
    if (!columns.has(field as Field)) {
      throw new CatalogFileError(`map.${field} names ${quote(name)}, which is no column. ${found}`);
    }
  }
  const missing = REQUIRED.filter((field) => !columns.has(field));
  if (missing.length > 0) {
    const fix = missing.map((field) => `map.${field}=COLUMN`).join(' and ');
    throw new CatalogFileError(
      `No column is known as the ${missing.join(' or the ')}. ${found} If this is a catalog, say which with ${fix}.`,
    );
  }
}

/** Refuses a header that has a needed column twice, since either could be the one meant. */
export function checkNoRepeats(header: string[], columns: Columns, map: ColumnMap): void {
  const exact = header.map((name) => name.trim());
  const folded = header.map(fold);
  for (const [field, index] of columns) {
    const names = field in map ? exact : folded;
    if (names.lastIndexOf(names[index]!) !== index) {
      throw new CatalogFileError(
        `Two columns are named ${quote(header[index]!)}. Remove or rename one of them.`,
      );
    }
  }
}
