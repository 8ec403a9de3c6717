import { LRUCache } from 'lru-cache';
import type { Field } from './column-names.js';
import { checkColumns, findColumns, MAX_COLUMNS, type ColumnMap, type Columns } from './columns.js';
import type { JsonRecord } from './json-records.js';
import { isPriceField } from './price.js';
import {
  checkRowCount,
  cleanCell,
  MAX_ROW_BYTES,
  orRejection,
  type Row,
  ROW_TOO_LONG,
  RowError,
  type Table,
} from './row.js';

type JsonObject = Record<string, unknown>;

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
const NUMBER_KEY = '#number';

/** Reads flat products from JSON. Each object's keys are its own header. */
export function openJson(bytes: Buffer, records: () => Iterable<JsonRecord>, map: ColumnMap): Table {
  const columnsByKeys = new LRUCache<string, Columns>({ maxSize: 1_000_000 });
  const keysSeen = new Set<string>();

  function columnsOf(keys: string[]): Columns {
    const signature = JSON.stringify(keys);
    let columns = columnsByKeys.get(signature);
    if (!columns) {
      columns = findColumns(keys, 'flat', map);
      columnsByKeys.set(signature, columns, { size: signature.length });
      for (const key of keys) if (keysSeen.size < MAX_COLUMNS) keysSeen.add(key);
    }
    return columns;
  }

  function toRow({ offset, line, end }: JsonRecord): Row {
    if (end - offset > MAX_ROW_BYTES) throw new RowError(ROW_TOO_LONG);
    const object = parseObject(bytes.toString('utf8', offset, end));
    const keys = Object.keys(object);
    const row: Row = { offset, line, cells: {} };
    for (const [field, index] of columnsOf(keys)) {
      const value = object[keys[index]!];
      if (Array.isArray(value) && ['category', 'tags', 'image'].includes(field)) {
        (row.lists ??= {})[field] = value.map((item) => textOf(field, item)).filter(Boolean);
      } else {
        row.cells[field] = textOf(field, value);
      }
    }
    return row;
  }

  return {
    format: 'flat',
    *rows() {
      let count = 0;
      for (const record of records()) {
        checkRowCount(++count);
        const row = orRejection(record, () => toRow(record));
        yield 'reason' in row ? { ...row, reason: row.reason + extentOf(bytes, record) } : row;
      }
      const header = [...keysSeen];
      if (header.length > 0) checkColumns(header, findColumns(header, 'flat', map), map);
    },
  };
}

/** A stray quote or bracket makes one row of several, and the report must not hide the later ones. */
function extentOf(bytes: Buffer, { offset, line, end }: JsonRecord): string {
  const lineBreaks = bytes
    .toString('latin1', offset, end)
    .trimEnd()
    .replaceAll(/[^\n]+/g, '').length;
  return lineBreaks > 0 ? ` What was left out ends on line ${line + lineBreaks}.` : '';
}

/** Parses with every number kept as its text, since a float would round prices and long ids. */
function parseObject(json: string): JsonObject {
  const exact = json.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') ? token : `{"${NUMBER_KEY}":"${token}"}`,
  );
  let value: unknown;
  try {
    value = JSON.parse(exact);
  } catch {
    throw new RowError(
      'The row is not valid JSON. Check its quotes and commas. A file holds one array of objects, or one object on each line.',
    );
  }
  if (!json.startsWith('{')) throw new RowError('The row is not a JSON object.');
  return value as JsonObject;
}

function textOf(field: Field, value: unknown): string {
  if (value === null) return '';
  if (typeof value === 'string' || typeof value === 'boolean') return cleanCell(field, `${value}`);
  const { [NUMBER_KEY]: number, url, src, name } = value as JsonObject;
  if (typeof number === 'string') {
    // A number's point is never a thousands mark, and a fourth decimal says so.
    return isPriceField(field) && /\.\d{3}$/.test(number) ? `${number}0` : cleanCell(field, number);
  }
  const text = field === 'image' ? (url ?? src) : name;
  if (typeof text === 'string') return cleanCell(field, text);
  throw new RowError(`The ${field} is a list or an object. Give it as text or a number.`);
}
