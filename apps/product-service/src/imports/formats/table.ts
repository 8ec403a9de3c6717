import type { Format } from './column-names.js';
import type { BrokenRow, Place, Row } from './row.js';

/** A file's rows, whatever its syntax. They can be read any number of times. */
export interface Table {
  format: Format;
  /** Starts at the first row, or for CSV at any place that an earlier reading gave. */
  rows(from?: Place): Iterable<Row | BrokenRow>;
}
