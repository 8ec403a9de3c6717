import { isUtf8 } from 'node:buffer';
import type { ColumnMap } from './columns.js';
import { openCsv } from './csv-table.js';
import { flat } from './flat.js';
import { Identities } from './identities.js';
import { itemsOf, jsonLines } from './json-records.js';
import { wrappedProducts } from './json-wrapper.js';
import { openJson } from './json-table.js';
import type { Layout, Pricing } from './layout.js';
import {
  type CatalogEntry,
  CatalogFileError,
  type Identity,
  type ParsedProduct,
  type ParsedVariant,
  type ReadOptions,
  type Rejection,
} from './parsed-product.js';
import { Prices } from './price.js';
import { RowGroups } from './row-groups.js';
import { orRejection, type Row, type Table } from './row.js';
import { shopify } from './shopify.js';
import { woocommerce } from './woocommerce.js';

// A `Table` turns bytes into rows, whatever the syntax (CSV or JSON). A `Layout` turns rows into products, in the way of
// one platform. Rows are never kept: a first pass surveys the file, and the next reads it again to build products.

const LAYOUTS = { shopify, woocommerce, flat };
const MAX_ROWS_PER_PRODUCT = 10_000;
/** A bracket alone does not tell: a CSV file may start with a title such as "[Spring]". */
const STARTS_JSON_ARRAY = /^\s*\[\s*([[\]{"\d]|null|$)/;
const STARTS_JSON_OBJECT = /^\s*\{/;

/** What one pass over the whole file learns, before any product can be built. */
interface Survey extends Pricing {
  table: Table;
  layout: Layout;
  groups: RowGroups;
  identities: Identities;
  /** A row that cannot be split into cells may be a variant of any product. */
  mayHaveLostVariants: boolean;
}

/**
 * Reads a catalog file into products and rejected rows, lazily and not always in line order.
 * Throws `CatalogFileError`, before giving anything, unless the file has a product to import.
 */
export function readCatalog(bytes: Uint8Array, options: ReadOptions): Iterable<CatalogEntry> {
  const survey = surveyTable(openTable(bytes, options.map ?? {}), options);
  // A trial reading, as far as the first product.
  let first: Rejection | undefined;
  for (const entry of entries(survey, bytes.length)) {
    if ('product' in entry) return entries(survey, bytes.length);
    first ??= entry.rejection;
  }
  throw new CatalogFileError(
    first
      ? `No row of the file can be imported. Line ${first.line}: ${first.reason}`
      : 'The file has no products in it.',
  );
}

function openTable(file: Uint8Array, map: ColumnMap): Table {
  if (!isUtf8(file)) {
    throw new CatalogFileError(
      'The file is not UTF-8 text. Save it as "CSV UTF-8", or as JSON in UTF-8, and send it again.',
    );
  }
  const whole = Buffer.from(file.buffer, file.byteOffset, file.length);
  const bytes = whole.subarray(whole.toString('utf8', 0, 3) === '\uFEFF' ? 3 : 0);
  const start = bytes.toString('utf8', 0, 4096);
  if (STARTS_JSON_ARRAY.test(start)) return openJson(bytes, () => itemsOf(bytes), map);
  if (STARTS_JSON_OBJECT.test(start))
    return openJson(bytes, wrappedProducts(bytes, map) ?? (() => jsonLines(bytes)), map);
  return openCsv(bytes, map);
}

function surveyTable(table: Table, { currencyExponent, now }: ReadOptions): Survey {
  const layout = LAYOUTS[table.format];
  const prices = new Prices(currencyExponent);
  const groups = new RowGroups(layout);
  const identities = new Identities();
  let mayHaveLostVariants = false;
  for (const row of table.rows()) {
    if ('reason' in row) {
      mayHaveLostVariants = layout !== flat;
      continue;
    }
    prices.observe(row.cells);
    if (groups.observe(row)) identities.observe(layout.identityKeys(row));
  }
  identities.settle();
  return { table, layout, prices, now, groups, identities, mayHaveLostVariants };
}

function* entries(survey: Survey, sizeBytes: number): Generator<CatalogEntry> {
  const { table, layout, groups, identities } = survey;
  const identify = identities.startPass();

  function outcomesOf(row: Row): Iterable<ParsedProduct | Rejection> {
    if (groups.isMember(row)) return [];
    const reason = layout.orphanReason(row);
    if (reason) return [{ line: row.line, reason }];
    return assemble(row, identify(layout.identityKeys(row)), survey);
  }

  for (const row of table.rows()) {
    const progress = row.offset / sizeBytes;
    for (const outcome of 'reason' in row ? [row] : outcomesOf(row)) {
      yield 'reason' in outcome
        ? { rejection: { line: outcome.line, reason: outcome.reason }, progress }
        : { product: outcome, progress };
    }
  }
}

/** One product, if it has a variant to sell, and each of its rows that cannot be imported. */
function* assemble(head: Row, identity: Identity, survey: Survey): Generator<ParsedProduct | Rejection> {
  const { table, layout, groups } = survey;
  const { line } = head;
  const rows = [head];
  for (const place of groups.membersOf(head)) {
    const [row] = table.rows(place);
    if (rows.push(row as Row) > MAX_ROWS_PER_PRODUCT) {
      return yield { line, reason: 'The product has more than 10,000 rows. Split it.' };
    }
  }
  rows.sort((a, b) => a.line - b.line);

  const product = head.cells.title
    ? orRejection(head, () => layout.product(head, rows))
    : { line, reason: 'The row has no title.' };
  if ('reason' in product) {
    const reason = `The row's product, on line ${line}, was rejected.`;
    for (const row of rows) yield row === head ? product : { line: row.line, reason };
    return;
  }

  const variants: ParsedVariant[] = [];
  let headRejected = false;
  let hasRejectedRows = survey.mayHaveLostVariants;
  for (const row of rows) {
    const variant = orRejection(row, () => layout.variant(row, head, survey));
    if (variant && 'reason' in variant) {
      headRejected ||= row === head;
      hasRejectedRows = true;
      yield variant;
    } else if (variant) variants.push(variant);
  }
  if (variants.length > 0) yield { line, identity, ...product, variants, hasRejectedRows };
  else if (!headRejected) yield { line, reason: 'The product has no variant with a price.' };
}
