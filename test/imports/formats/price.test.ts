import fc from 'fast-check';
import { expect, test } from 'vitest';
import { read } from './read.js';

const column = (cells, currencyExponent = 2) =>
  read(['name;price', 'Plain;0', ...cells.map((cell) => `Mug;${cell}`)], { currencyExponent });

test.each([
  ['19.99', 1999],
  ['3.1', 310],
  ['.5', 50],
  ['$299', 29900],
  ['3,15\u00a0€', 315],
  ['US$ 1,234.50', 123450],
  ['1.234,50 EUR', 123450],
  ['1 234,5 zł', 123450],
  ["CHF 1'234.50", 123450],
  ['₹1,23,456.00', 12345600],
  ['1,234,567', 123456700],
  ['12,-', 1200],
  ['4.5000', 450],
  ['1.25E+01', 1250],
  ['５．２５', 525],
])('%s is %i in minor units', (text, minorUnits) => {
  expect(column([text]).prices).toEqual([0, minorUnits]);
});

test.each([
  ['1,234', 'ambiguous'],
  ['1.500', 'ambiguous'],
  ['0.125', 'more decimals'],
  ['-5', 'negative'],
  ['$-5.00', 'negative'],
  ['(5.00)', 'negative'],
  ['ask us', 'not an amount'],
  ['2 for 5', 'not an amount'],
  ['5-10', 'not an amount'],
  ['1,23,4', 'not an amount'],
  ['50¢', 'not an amount'],
  ['5k', 'not an amount'],
  ['.', 'not an amount'],
  ['99999999999999999', 'too large'],
])('%s is refused by name as %s', (text, cause) => {
  const { prices, reasons } = column([text]);
  expect(prices).toEqual([0]);
  expect(reasons).toEqual([expect.stringContaining(cause)]);
  expect(reasons[0]).toContain(`"${text}"`);
});

test('a later cell decides an ambiguous price, unless the column uses both marks', () => {
  expect(column(['1,500', '2.50']).prices).toEqual([0, 150000, 250]);
  expect(column(['1,500', '2,50']).prices).toEqual([0, 150, 250]);
  expect(column(['1,500', '2,50', '2.50']).rejectedLines).toEqual([3]);
});

test('JSON numbers are read from their text, never through a float', () => {
  const numbers = ['1.15', '1.500', '12e2', '5e-2', '90071992547409.91', '1.0000000000000000001'];
  const { prices, rejectedLines } = read(numbers.map((n) => `{"name":"Mug","price":${n}}`));
  expect(prices).toEqual([115, 150, 120000, 5, Number.MAX_SAFE_INTEGER]);
  expect(rejectedLines).toEqual([6]);
});

test('any amount, as any of these locales writes it, is read exactly or called ambiguous', () => {
  const locale = fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN', 'pt-BR', 'tr-TR');
  const currency = fc.constantFrom(['EUR', 2], ['USD', 2], ['JPY', 0], ['KWD', 3]);
  const amount = fc.oneof(fc.nat(2_000_000), fc.maxSafeNat());
  const property = fc.property(locale, currency, amount, (tag, [code, exponent], minorUnits) => {
    const format = new Intl.NumberFormat(tag, { style: 'currency', currency: code });
    const text = format.format(`${minorUnits}e-${exponent}`);
    const { prices, reasons } = column([text], exponent);
    const isAmbiguous = /^\D*[1-9]\d{0,2}[.,]\d{3}\D*$/.test(text);
    const outcome = reasons[0]?.includes('ambiguous') ? 'ambiguous' : prices[1];
    expect(outcome).toBe(isAmbiguous ? 'ambiguous' : minorUnits);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
