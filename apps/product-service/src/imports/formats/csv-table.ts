import type { Format } from './column-names.js';
import {
  checkColumns,
  checkNoRepeats,
  type ColumnMap,
  type Columns,
  findColumns,
  formatOf,
  isComplete,
  MAX_COLUMNS,
} from './columns.js';
import { CsvRecords, type CsvRecord } from './csv-records.js';
import { CatalogFileError } from './parsed-product.js';
import { isPriceText } from './price.js';
import { type Cells, cleanCell, orRejection, type Row, RowError, type Table } from './row.js';

interface Header extends CsvRecord {
  delimiter: string;
  format: Format;
  columns: Columns;
}

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_ROWS_ABOVE_HEADER = 20;

export function openCsv(bytes: Buffer, map: ColumnMap): Table {
  const { values: names, columns, format, delimiter, next } = findHeader(bytes, map);
  checkColumns(names, columns, map);
  checkNoRepeats(names, columns, map);
  const records = new CsvRecords(
    bytes,
    delimiter,
    (values) => values.length === names.length && isPriceText(values[columns.get('price')!]!),
  );

  function toRow({ offset, line, values, next: after }: CsvRecord): Row {
    const count = `The header has ${names.length} cells but the row has ${values.length}`;
    if (values.length > names.length) {
      throw new RowError(`${count}. Put quotes around a cell that holds the separator.`);
    }
    if (values.length === 1 && values[0]!.includes(delimiter)) {
      throw new RowError('The whole row is inside one pair of quotes. Remove them.');
    }
    // WooCommerce writes short rows itself.
    if (values.length < names.length && after.offset > bytes.length && format !== 'woocommerce') {
      throw new RowError(`${count}, and the file ends there. Check that it was not cut off.`);
    }
    const cells: Cells = {};
    for (const [field, index] of columns) {
      const value = values[index];
      // Exporters put an apostrophe before what a spreadsheet would take for a formula.
      cells[field] = value ? cleanCell(field, value).replace(/^'(?=[=+\-@])/, '') : '';
    }
    return { offset, line, cells };
  }

  return {
    format,
    *rows(from = next) {
      for (const record of records.from(from)) {
        yield 'reason' in record ? record : orRejection(record, () => toRow(record));
      }
    },
  };
}

/** The first row that names a title and a price; failing that the likeliest, for the message. */
function findHeader(bytes: Buffer, map: ColumnMap): Header {
  const candidates = DELIMITERS.flatMap((delimiter) => [...firstRows(bytes, delimiter, map)]);
  const likeliest = (a: Header, b: Header): number =>
    b.columns.size - a.columns.size || b.values.length - a.values.length || a.line - b.line;
  const complete = candidates.filter(({ columns }) => isComplete(columns)).sort((a, b) => a.line - b.line)[0];
  if (!complete && candidates.some(({ values }) => values.length > MAX_COLUMNS)) {
    throw new CatalogFileError('The file has more than 5,000 columns. Remove those that are not needed.');
  }
  const header = complete ?? candidates.sort(likeliest)[0];
  if (header) return header;
  throw new CatalogFileError('The file is empty or has no header row. Send a CSV or JSON catalog.');
}

function* firstRows(bytes: Buffer, delimiter: string, map: ColumnMap): Generator<Header> {
  let seen = 0;
  for (const record of new CsvRecords(bytes, delimiter).from({ offset: 0, line: 1 })) {
    if (seen++ > MAX_ROWS_ABOVE_HEADER) return;
    if ('reason' in record) continue;
    const names = record.values.length > MAX_COLUMNS ? [] : record.values;
    const format = formatOf(names, map);
    yield { ...record, delimiter, format, columns: findColumns(names, format, map) };
  }
}
