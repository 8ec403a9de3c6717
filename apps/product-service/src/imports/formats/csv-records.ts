import Papa from 'papaparse';
import { checkRowCount, MAX_ROW_BYTES, ROW_TOO_LONG, type BrokenRow, type Place } from './row.js';

export interface CsvRecord extends Place {
  values: string[];
  next: Place;
}

const [LF, CR] = [0x0a, 0x0d];
const BAD_QUOTE =
  'A quote is stray, or not closed within 5 MB. Put the cell in quotes and double each quote inside it.';

/**
 * Cuts a CSV file into records, decoding one at a time. A record with broken quoting costs only its
 * first line: reading resumes on the next.
 */
export class CsvRecords {
  private readonly parser: Papa.Parser;
  private readonly lineEnd: number;
  /** Finds the spaces before a quoted cell, which would make the parser take its quotes for text. */
  private readonly paddedQuote: RegExp;

  /** `isWholeRow` tells a line that is a row in its own right from a piece of a long cell. */
  constructor(
    private readonly bytes: Buffer,
    private readonly delimiter: string,
    private readonly isWholeRow: (values: string[]) => boolean = () => false,
  ) {
    this.parser = new Papa.Parser({ delimiter, newline: '\n' });
    this.lineEnd = bytes.includes(LF) ? LF : CR;
    this.paddedQuote = new RegExp(`(^|[${delimiter}]) *("[^"]*(?:""[^"]*)*"?)`, 'g');
  }

  /** Every record that is not blank, from `place` on. */
  *from({ offset, line }: Place): Generator<CsvRecord | BrokenRow> {
    // Up to here an open quote is known to find no good end. Looking again would take quadratic time.
    let hopelessUntil = 0;
    for (let count = 1; offset < this.bytes.length; count++) {
      checkRowCount(count);
      const firstEnd = this.endOfLine(offset);
      let [end, lines] = [firstEnd, 1];
      let values = this.parse(offset, end);
      if (values === 'open' && offset >= hopelessUntil) {
        let start = offset;
        while (values === 'open' && end < this.bytes.length) {
          start = end + 1;
          end = this.endOfLine(start);
          values = end - offset > MAX_ROW_BYTES ? 'broken' : this.parse(start, end, '"');
          lines++;
        }
        const isClosed = Array.isArray(values) && !this.joinsRows(offset, firstEnd);
        values = isClosed ? this.parse(offset, end) : 'broken';
        hopelessUntil = start;
      }
      if (!Array.isArray(values)) {
        yield { offset, line, reason: values === 'long' ? ROW_TOO_LONG : BAD_QUOTE };
        [offset, line] = [firstEnd + 1, line + 1];
        continue;
      }
      const next = { offset: end + 1, line: line + lines };
      if (values.some((value) => value.trim())) yield { offset, line, values, next };
      ({ offset, line } = next);
    }
  }

  /** A `prefix` of one quote reads the bytes as the continuation of an open cell. */
  private parse(start: number, end: number, prefix = ''): string[] | 'open' | 'broken' | 'long' {
    if (end - start > MAX_ROW_BYTES) return 'long';
    let text = prefix + this.bytes.toString('utf8', start, end).replace(/\r\n?/g, '\n');
    if (text.includes(`${this.delimiter} `) || text.startsWith(' ')) {
      text = text.replace(this.paddedQuote, '$1$2');
    }
    // The final line break lets the parser accept padding after the last cell's closing quote.
    const { data, errors } = this.parser.parse(`${text}\n`, 0, false) as Papa.ParseResult<string[]>;
    if (errors.length > 0) return errors[0]!.code === 'MissingQuotes' ? 'open' : 'broken';
    return data.slice(1).some((row) => row.join('').trim()) ? 'broken' : data[0]!;
  }

  /** Two stray quotes make one valid cell of all the rows between them. */
  private joinsRows(start: number, firstEnd: number): boolean {
    const isRow = (from: number): boolean =>
      this.isWholeRow(this.bytes.toString('utf8', from, this.endOfLine(from)).split(this.delimiter));
    return isRow(start) && isRow(firstEnd + 1);
  }

  private endOfLine(start: number): number {
    const end = this.bytes.indexOf(this.lineEnd, start);
    return end < 0 ? this.bytes.length : end;
  }
}
