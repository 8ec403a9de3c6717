import type { Field } from './column-names.js';
import { quote, RowError, type Cells } from './row.js';

const PRICE_LABELS = { price: 'price', salePrice: 'sale price', compareAtPrice: 'compare-at price' };
type PriceField = keyof typeof PRICE_LABELS;
const PRICE_FIELDS = Object.keys(PRICE_LABELS) as PriceField[];

type DecimalMark = '.' | ',';
interface Reading {
  whole: string;
  fraction: string;
  /** The decimal mark that this reading assumes. */
  mark: DecimalMark;
}

const MAX_PRICE_LENGTH = 60;
const CODES = Intl.supportedValuesOf('currency').join('|');
const WORDS = 'eur|usd|gbp|[Ee]uros?|[Kk]r|zł|Kč|Ft|lei|TL|Rs|Rp|RM|Fr|грн|руб|円|元|đ';
// A cent sign is left out: it would change the amount.
const CURRENCY = `(?:[A-Z]{0,2}(?!¢)\\p{Sc}|\\$[A-Z]{2}|${CODES}|(?:${WORDS})\\.?)`;
/** The digits and marks between any currency signs, without the dash of "12,-". */
const AMOUNT = new RegExp(
  `^(?:${CURRENCY}\\s*){0,2}([\\d.,][\\d.,'’\\s]*?)(?:[.,]-)?(?:\\s*${CURRENCY}){0,2}$`,
  'u',
);
const SCIENTIFIC = /^(\d+)(?:([.,])(\d+))?e([+-]?\d\d?)$/i;
/** For each decimal mark, a whole part (plain, in thousands or, for the point, in Indian lakhs) and a fraction. */
const NOTATIONS: [DecimalMark, RegExp][] = [
  ['.', /^(\d*|[1-9]\d{0,2}(?:(?:,\d{3})+|(?:['’\s]\d{3})+)|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?$/],
  [',', /^(\d*|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:['’\s]\d{3})+))(?:,(\d+))?$/],
];

/** Every amount that the text could mean: none for words, two for `1,234` or a bare `12`. */
function readingsOf(text: string): Reading[] {
  if (text.length > MAX_PRICE_LENGTH) return [];
  const scientific = SCIENTIFIC.exec(text);
  if (scientific) return [withPointMoved(scientific)];
  // Full-width digits become ASCII, and the marks of writing direction go.
  const narrow = text.replace(/[！-～]/g, (wide) => wide.normalize('NFKC'));
  const amount = AMOUNT.exec(narrow.replace(/[\u200e\u200f]/g, '').trim())?.[1];
  const readings: Reading[] = [];
  for (const [mark, notation] of amount ? NOTATIONS : []) {
    const parts = notation.exec(amount!);
    if (parts) readings.push({ whole: parts[1]!.replace(/\D/g, ''), fraction: parts[2] ?? '', mark });
  }
  return readings;
}

function withPointMoved([, whole = '', mark = '.', fraction = '', power]: string[]): Reading {
  const point = whole.length + Number(power);
  const digits = ('0'.repeat(Math.max(0, -point)) + whole + fraction).padEnd(point, '0');
  const cut = Math.max(0, point);
  return { whole: digits.slice(0, cut), fraction: digits.slice(cut), mark: mark as DecimalMark };
}

export function isPriceText(text: string): boolean {
  return readingsOf(text).length > 0;
}

export function isPriceField(field: Field): boolean {
  return field in PRICE_LABELS;
}

/** Turns a file's price cells into minor units. Show it every row before reading any. */
export class Prices {
  private readonly marks: Record<PriceField, Set<DecimalMark>> = {
    price: new Set(),
    salePrice: new Set(),
    compareAtPrice: new Set(),
  };

  constructor(private readonly exponent: number) {}

  /** Learns each column's decimal mark from the cells that can be read only one way. */
  observe(cells: Cells): void {
    for (const field of PRICE_FIELDS) {
      const text = cells[field];
      if (!text) continue;
      const readings = readingsOf(text);
      if (readings.length === 1) this.marks[field].add(readings[0]!.mark);
    }
  }

  /** Undefined with no such column, null for an empty cell. */
  read(cells: Cells, field: PriceField): number | null | undefined {
    const text = cells[field];
    if (!text) return text === undefined ? undefined : null;
    const refusal = (cause: string): RowError =>
      new RowError(`The ${PRICE_LABELS[field]} ${quote(text)} ${cause}.`);

    let [reading, other] = readingsOf(text);
    if (!reading) {
      const negative = /^[^\d]{0,5}[-−(].{0,5}\d|\d-$/.test(text);
      throw refusal(negative ? 'is negative' : 'is not an amount. Write it like 12.50');
    }
    if (other && other.fraction !== reading.fraction) {
      const marks = this.marks[field];
      if (marks.size !== 1) {
        const grouped = reading.fraction ? other : reading;
        throw refusal(
          `is ambiguous: its mark could set off thousands or decimals, and its column does not tell which. Write ${grouped.whole} for thousands, or add a zero at the end for decimals`,
        );
      }
      if (marks.has(other.mark)) reading = other;
    }
    if (/[1-9]/.test(reading.fraction.slice(this.exponent))) {
      throw refusal(`has more decimals than the currency's ${this.exponent}`);
    }
    const decimals = reading.fraction.slice(0, this.exponent).padEnd(this.exponent, '0');
    const minorUnits = Number(reading.whole + decimals);
    if (!Number.isSafeInteger(minorUnits)) throw refusal('is too large');
    return minorUnits;
  }
}
