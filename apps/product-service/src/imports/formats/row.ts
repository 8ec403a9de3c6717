import { isStorable } from '../../catalog/products/product-input.schemas.js';
import type { Field, Format } from './column-names.js';
import { CatalogFileError, type Rejection } from './parsed-product.js';

const MAX_ROWS = 5_000_000;
export const MAX_ROW_BYTES = 5_000_000;
export const ROW_TOO_LONG = 'The row is longer than 5 MB. Shorten it.';

/** Where a row starts: enough to read it again, so that rows need not be kept. */
export interface Place {
  offset: number;
  line: number;
}

/** The trimmed cells that we have a use for. A field with no column is absent. */
export type Cells = Partial<Record<Field, string>>;

export interface Row extends Place {
  cells: Cells;
  /** The fields that JSON gave as arrays. */
  lists?: Partial<Record<Field, string[]>>;
}

export interface BrokenRow extends Place, Rejection {}

/** A file's rows, whatever its syntax. They can be read any number of times. */
export interface Table {
  format: Format;
  /** Starts at the first row, or for CSV at any place that an earlier reading gave. */
  rows(from?: Place): Iterable<Row | BrokenRow>;
}

/** Thrown while reading a row; its message becomes the reason in the import's report. */
export class RowError extends Error {
  constructor(reason: string) {
    // A file can hold millions of bad rows, and a stack trace costs more than reading one.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(reason);
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Runs `read`, and turns its `RowError` into a rejection of the row. */
export function orRejection<T>({ offset, line }: Place, read: () => T): T | BrokenRow {
  try {
    return read();
  } catch (error) {
    if (error instanceof RowError) return { offset, line, reason: error.message };
    throw error;
  }
}

/** A user's text, made short and printable for a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}

/** Trims a cell, and refuses what no database can store as text. */
export function cleanCell(field: Field, text: string): string {
  if (!isStorable(text)) {
    throw new RowError(`The ${field} holds a NUL or half of a character. Remove it.`);
  }
  // Data frames write the id 44 as 44.0.
  return field === 'id' ? text.trim().replace(/^(\d+)\.0$/, '$1') : text.trim();
}

export function checkRowCount(count: number): void {
  if (count > MAX_ROWS) {
    throw new CatalogFileError('The file has more than 5,000,000 rows. Split it into several.');
  }
}
