import type { ParsedVariant } from './parsed-product.js';
import type { Prices } from './price.js';
import { quote, RowError, type Cells } from './row.js';

const DAY_MS = 86_400_000;
/** Three numbers in any order, and perhaps a time and its zone. */
const DATE =
  /^(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})(?:[ T](\d\d?):(\d\d)(:\d\d)?(?:\.\d+)? ?(Z|[+-]\d\d:?\d\d)?)?$/;

/** What a row sells for now: its sale price while that applies, else its price. */
export function sellingPrice(
  cells: Cells,
  prices: Prices,
  now: Date,
): Pick<ParsedVariant, 'price' | 'compareAtPrice'> {
  const price = prices.read(cells, 'price');
  const salePrice = prices.read(cells, 'salePrice');
  const compareAtPrice = prices.read(cells, 'compareAtPrice');
  if (typeof salePrice === 'number' && isOnSale(cells, now.getTime())) {
    return { price: salePrice, compareAtPrice: compareAtPrice ?? price };
  }
  if (typeof price !== 'number') throw new RowError('The row has no price.');
  return { price, compareAtPrice: salePrice === undefined ? compareAtPrice : (compareAtPrice ?? null) };
}

function isOnSale({ saleStarts, saleEnds }: Cells, nowMs: number): boolean {
  return (
    (!saleStarts || hasPassed(saleStarts, 0, nowMs)) && !(saleEnds && hasPassed(saleEnds, DAY_MS, nowMs))
  );
}

/** A date with no time stands for the moment `intoDayMs` after its midnight in UTC. */
function hasPassed(text: string, intoDayMs: number, nowMs: number): boolean {
  const [, a = '', b = '', c = '', hour, minute = '00', second = ':00', zone = 'Z'] = DATE.exec(text) ?? [];
  const two = (digits: string): string => digits.padStart(2, '0');
  const days =
    a.length === 4 ? [`${a}-${two(b)}-${two(c)}`] : [`${c}-${two(b)}-${two(a)}`, `${c}-${two(a)}-${two(b)}`];
  // A spreadsheet's 01/02/2030 is fine as long as day-first and month-first give one answer.
  const answers = new Set(
    days
      .filter((day) => /^\d{4}-/.test(day))
      .map((day) => Date.parse(`${day}T${two(hour ?? '0')}:${minute}${second}${zone}`))
      .filter((ms) => !Number.isNaN(ms))
      .map((ms) => ms + (hour ? 0 : intoDayMs) <= nowMs),
  );
  if (answers.size === 1) return answers.has(true);
  const cause = answers.size === 0 ? 'cannot be read' : 'could have its day or its month first';
  throw new RowError(`The sale date ${quote(text)} ${cause}. Write it like 2030-01-31.`);
}
