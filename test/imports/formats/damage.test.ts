import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CatalogFileError } from '../../../apps/product-service/src/imports/formats/parsed-product.js';
import { Prices } from '../../../apps/product-service/src/imports/formats/price.js';
import { RowError } from '../../../apps/product-service/src/imports/formats/row.js';
import { batchesOf } from '../../../apps/product-service/src/imports/reading/batches.js';
import { CATALOGS, edited, edits, splinter } from '../../bad-input/catalogs.js';
import { unlessRefused } from '../../bad-input/refusals.js';
import { runs } from '../../bad-input/runs.js';
import { read } from './read.js';

/** As an import does it: reads the file, then checks each product. */
function importOf(file: string) {
  return unlessRefused(CatalogFileError, () => {
    const batches = [...batchesOf(read(file).entries, 0)];
    const variants = batches.flatMap(({ rows }) => rows).flatMap(({ draft }) => draft.variants);
    return {
      prices: variants.map(({ price }) => price),
      rejected: batches.flatMap((batch) => batch.rejected),
    };
  });
}

test('any text is refused as a price, or gives an amount with exactly its digits', () => {
  const unit = fc.constantFrom(
    ..."00112599..,,' -−($€¢e".split(''),
    'EUR',
    'kr',
    '\u00a0',
    '\u200e',
    '５',
    '٣',
  );
  const texts = fc.oneof(
    fc.string({ unit, minLength: 1 }),
    fc
      .tuple(fc.constantFrom('1,234.50', '1.234,50 €', 'US$ 12', '12,-'), edits)
      .map(([text, changes]) => edited(text, changes)),
  );
  const significant = (text: string) => text.replaceAll(/\D/g, '').replaceAll(/^0+|0+$/g, '');
  const property = fc.property(texts, fc.constantFrom(0, 2, 3), (price, exponent) => {
    fc.pre(price !== '');
    const prices = new Prices(exponent);
    prices.observe({ price });
    const amount = unlessRefused(RowError, () => prices.read({ price }, 'price'));
    if (amount === undefined) return;
    expect(Number.isSafeInteger(amount) && amount! >= 0).toBe(true);
    expect(price).not.toMatch(/[-−(].*\d(?<!e-\d+)/);
    expect(significant(String(amount))).toBe(significant(price.normalize('NFKC').replace(/e-?\d+$/, '')));
  });
  fc.assert(property, runs(10_000));
});

test.each(Object.entries(CATALOGS))('damage to one row of %s loses no other row unreported', (_, file) => {
  expect(importOf(file)).toEqual({ prices: expect.arrayContaining([101, 102, 103, 104]), rejected: [] });
  const lines = file.split('\n');
  const rows = [...lines.keys()].filter((index) => /1[.,]?0[1-4]|variable/.test(lines[index]));
  const property = fc.property(fc.constantFrom(...rows), edits, (damaged, changes) => {
    const damage = edited(lines[damaged], changes);
    const outcome = importOf(lines.with(damaged, damage).join('\n'));
    if (!outcome) return;
    const addedLines = damage.split('\n').length - 1;
    const isReported = (at: number) =>
      outcome.rejected.some(
        ({ line, reason }) => at >= line && at <= Number(/ends on line (\d+)/.exec(reason)?.[1] ?? line),
      );
    const lost = rows.filter((index) => {
      const cents = /1[.,]?0([1-4])/.exec(lines[index])?.[1];
      if (index === damaged || !cents || outcome.prices.includes(100 + Number(cents))) return false;
      // A product that is refused as a whole is listed by its first row.
      const head = /^(tee|\d,variation)/.test(lines[index]) ? 1 : index;
      return ![index, head].some((row) => isReported(row + 1 + (row > damaged ? addedLines : 0)));
    });
    expect({ damage, lost }).toEqual({ damage, lost: [] });
  });
  fc.assert(property, runs(300));
});

test('a damaged or random file gives products and reasons that can be stored, or one refusal', () => {
  const files = fc.constantFrom(...Object.values(CATALOGS));
  const noise = fc.string({
    unit: fc.oneof(splinter, fc.constantFrom('title', 'price', '1', 'Mug')),
    size: '+1',
  });
  const damaged = fc.oneof(
    fc.tuple(files, edits).map(([file, changes]) => edited(file, changes)),
    fc.tuple(files, fc.nat(400), noise).map(([file, length, tail]) => file.slice(0, length) + tail),
    noise,
  );
  const property = fc.property(damaged, (file) => {
    for (const { line, reason } of importOf(file)?.rejected ?? []) {
      expect(line).toBeGreaterThan(0);
      expect(line).toBeLessThanOrEqual(file.split(/[\r\n]/).length);
      expect(reason).toMatch(/^[^\0\p{Surrogate}]{10,400}$/u);
    }
  });
  fc.assert(property, runs(1500));
});

const N = 1_000_000;
const SHOPIFY = 'Handle,Title,Option1 Name,Option1 Value,Variant Price';

// At these sizes, work that grew with the square of the input would not end.
test.each([
  ['quotes', `title,price\n${'"'.repeat(N + 1)}\nMug,1\n`],
  ['padded quotes', `title,price\n "${'""'.repeat(N / 4)}", 2\nMug,1\n`],
  ['spaces', `title,price\na,${' '.repeat(N)}x\nMug,1\n`],
  ['separators', `title,price\na${', '.repeat(N / 4)}\nMug,1\n`],
  ['open quotes', `title,price\n${'a,"b\n'.repeat(N / 50)}Mug,1\n`],
  ['digits', `title,price,id,stock\na,2,${'1'.repeat(N)},${'1'.repeat(N)}\nMug,1,,\n`],
  [
    'unclosed tags',
    `title,price,description\n,2,${'<p '.repeat(N / 3)}\na,x,${'<p '.repeat(N / 3)}\nMug,1,\n`,
  ],
  ['escapes', `{"title":"${'\\n'.repeat(2.4 * N)}","price":2}\n{"title":"Mug","price":1}`],
  ['brackets', `{"title":"Mug","price":1}\n{"title":${'['.repeat(N / 4)}${']'.repeat(N / 4)},"price":2}`],
  [
    'variants under one long option name',
    `${SHOPIFY}\na,A,${'n'.repeat(N)},S,2\n${'a,,,M,2\n'.repeat(4000)}mug,Mug,,,1\n`,
  ],
])('a great many %s cost only their own rows', (_, file) => {
  const { prices, rejected } = importOf(file)!;
  expect(prices).toEqual([100]);
  expect(rejected).not.toEqual([]);
});
