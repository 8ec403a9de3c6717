import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Money } from '../../apps/storefront/page/money.js';

const CURRENCIES = { JPY: 0, USD: 2, KWD: 3, CLF: 4 };
const moneyIn = (currency: keyof typeof CURRENCIES, locale = 'en-US') =>
  new Money({ currency, currencyExponent: CURRENCIES[currency] }, locale);

test('any amount is shown with exactly its digits, and a price field reads back what it shows', () => {
  const currencies = fc.constantFrom('JPY', 'USD', 'KWD', 'CLF');
  const locales = fc.constantFrom('en-US', 'de-DE', 'fr-CH', 'ja-JP', 'ar-KW');
  fc.assert(
    fc.property(currencies, locales, fc.maxSafeNat(), (currency, locale, amount) => {
      const digits = moneyIn(currency).format(amount).replace(/\D/g, '');
      expect(digits).toBe(String(amount).padStart(CURRENCIES[currency] + 1, '0'));
      const money = moneyIn(currency, locale);
      expect(money.parse(money.formatForInput(amount))).toBe(amount);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.for([
  ['USD', 'en-US', '19.99', 1999],
  ['USD', 'en-US', ' 1,5 ', 150],
  ['USD', 'en-US', '.5', 50],
  ['USD', 'en-US', '0', 0],
  ['JPY', 'ja-JP', '１２００', 1200],
  ['KWD', 'en-US', '1.005', 1005],
  ['KWD', 'de-DE', '1,005', 1005],
] as const)('in %s and %s, "%s" is %i minor units', ([currency, locale, text, amount]) => {
  expect(moneyIn(currency, locale).parse(text)).toBe(amount);
});

test.for([
  ['USD', 'en-US', '1,000'],
  ['KWD', 'en-US', '1,000'],
  ['KWD', 'de-DE', '1.000'],
  ['JPY', 'en-US', '12.5'],
  ['USD', 'en-US', '-5'],
  ['USD', 'en-US', '1e3'],
  ['USD', 'en-US', '.'],
  ['USD', 'en-US', '99999999999999999'],
] as const)('in %s and %s, "%s" is refused, not guessed at', ([currency, locale, text]) => {
  expect(moneyIn(currency, locale).parse(text)).toBeUndefined();
});
