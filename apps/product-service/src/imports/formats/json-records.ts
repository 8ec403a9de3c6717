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
 * Where each item of the file's array lies. Items are parsed apart, so a malformed one costs only
 * itself, and the array is never in memory whole.
 */
export function* arrayItems(bytes: Buffer): Generator<JsonRecord> {
  let item: Place | undefined;
  let line = 1;
  let depth = 0;
  let inString = false;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at]!;
    if (byte === LF) line++;
    if (inString) {
      if (byte === BACKSLASH && bytes[at + 1] !== LF) at++;
      // No JSON string spans lines, so a stray quote reaches no further than its own.
      else if (byte === QUOTE || byte === LF) inString = false;
    } else if (depth === 1 && (byte === COMMA || byte === CLOSE_ARRAY)) {
      if (item) yield { ...item, end: at };
      item = undefined;
      if (byte === CLOSE_ARRAY) return checkNothingFollows(bytes.subarray(at + 1), line);
    } else if (byte > SPACE) {
      if (depth === 1) item ??= { offset: at, line };
      if (byte === QUOTE) inString = true;
      else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) depth++;
      else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
    }
  }
  throw new CatalogFileError(
    `The JSON array is never closed. Check whether the file is cut off, or a quote or bracket is missing from line ${item?.line ?? line} on.`,
  );
}

function checkNothingFollows(rest: Buffer, line: number): void {
  if (rest.some((byte) => byte > SPACE)) {
    throw new CatalogFileError(
      `The JSON array ends on line ${line} but the file goes on. Send one array of products.`,
    );
  }
}
