import { findColumns, isComplete, MAX_COLUMNS, type ColumnMap } from './columns.js';
import { itemsOf, type JsonRecord } from './json-records.js';
import { CatalogFileError } from './parsed-product.js';
import { quote } from './row.js';

interface Member {
  key: string;
  /** Present when the value is an array of objects. */
  objects?: () => Iterable<JsonRecord>;
}

const MEMBER = /^("(.*?)"\s*:\s*)(\[\s*\{)?/;
const PARTS_OF_A_PRODUCT = /^(variants|variations|offers|options|images)$/i;

/** The products of a file like `{"products": [...]}`; undefined if the file's objects are products themselves. */
export function wrappedProducts(bytes: Buffer, map: ColumnMap): Member['objects'] {
  const members = membersOf(bytes);
  const keys = members.filter(({ objects }) => !objects).map(({ key }) => key);
  if (isComplete(findColumns(keys, 'flat', map))) return undefined;
  const arrays = members.filter(({ key, objects }) => objects && !PARTS_OF_A_PRODUCT.test(key));
  if (arrays.length <= 1) return arrays[0]?.objects;
  const named = arrays.filter(({ key }) => key.toLowerCase() === 'products');
  if (named.length === 1) return named[0]!.objects;
  throw new CatalogFileError(
    `The JSON has several lists, such as ${quote(arrays[0]!.key)} and ${quote(arrays[1]!.key)}. Name the one to import "products".`,
  );
}

/** None, unless the file is one object. */
function membersOf(bytes: Buffer): Member[] {
  const members: Member[] = [];
  try {
    for (const record of itemsOf(bytes)) {
      if (members.push(memberAt(bytes, record)) > MAX_COLUMNS) return [];
    }
    return members;
  } catch (error) {
    // A wrapper that is cut off must fail as a whole. Anything else is JSON Lines.
    if (/^\s*\{\s*"products"\s*:\s*\[/i.test(bytes.toString('utf8', 0, 4096))) throw error;
    return [];
  }
}

function memberAt(bytes: Buffer, { offset, line, end }: JsonRecord): Member {
  const start = bytes.toString('utf8', offset, Math.min(end, offset + 1024));
  const [, label = '', key = '', opensObjects] = MEMBER.exec(start) ?? [];
  if (!opensObjects) return { key };
  const array = { offset: offset + Buffer.byteLength(label), line: line + label.split('\n').length - 1 };
  return { key, objects: () => itemsOf(bytes.subarray(0, end), array) };
}
