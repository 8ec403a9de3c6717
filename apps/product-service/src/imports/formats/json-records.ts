import { CatalogFileError } from './parsed-product.js';
import type { Place } from './row.js';

export interface JsonRecord extends Place {
  end: number;
}

const [LF, SPACE, QUOTE, COMMA, BACKSLASH] = [0x0a, 0x20, 0x22, 0x2c, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** Each line of JSON Lines that is not blank. */
export function* jsonLines(bytes: Buffer): Generator<JsonRecord> {
  for (let offset = 0, line = 1; offset < bytes.length; offset++) {
    if (bytes[offset] === LF) line++;
    if (bytes[offset]! <= SPACE) continue;
    const found = bytes.indexOf(LF, offset);
    const end = found < 0 ? bytes.length : found;
    yield { offset, line, end };
    offset = end - 1;
  }
}

/**
 * Where each item of the array or object at `from` lies. Items are parsed apart, so a malformed one costs only
 * itself, and the array is never in memory whole.
 */
export function* itemsOf(bytes: Buffer, from: Place = { offset: 0, line: 1 }): Generator<JsonRecord> {
  let item: Place | undefined;
  let { line } = from;
  let closer: number | undefined;
  let depth = 0;
  let inString = false;
  for (let at = from.offset; at < bytes.length; at++) {
    const byte = bytes[at]!;
    if (byte === LF) line++;
    if (inString) {
      if (byte === BACKSLASH && bytes[at + 1] !== LF) at++;
      // No JSON string spans lines, so a stray quote reaches no further than its own.
      else if (byte === QUOTE || byte === LF) inString = false;
    } else if (depth === 1 && (byte === COMMA || byte === closer)) {
      if (item) yield { ...item, end: at };
      item = undefined;
      if (byte === closer) return checkNothingFollows(bytes.subarray(at + 1), line);
    } else if (byte > SPACE) {
      closer ??= byte === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
      if (depth === 1) item ??= { offset: at, line };
      if (byte === QUOTE) inString = true;
      else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) depth++;
      else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
    }
  }
  throw new CatalogFileError(
    `The JSON is never closed. Check whether the file is cut off, or a quote or bracket is missing from line ${item?.line ?? line} on.`,
  );
}

function checkNothingFollows(rest: Buffer, line: number): void {
  if (rest.some((byte) => byte > SPACE)) {
    throw new CatalogFileError(
      `The JSON ends on line ${line} but the file goes on. Send one array of products.`,
    );
  }
}
