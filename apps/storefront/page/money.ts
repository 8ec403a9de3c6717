import type { Shop } from './api/client.js';

/** Writes and reads amounts in minor units. Decimals exist only as text, so no float can round one. */
export class Money {
  readonly currency: string;
  private readonly exponent: number;
  private readonly withSymbol: Intl.NumberFormat;
  private readonly bare: Intl.NumberFormat;

  constructor({ currency, currencyExponent }: Shop, locale: string) {
    this.currency = currency;
    this.exponent = currencyExponent;
    // Browsers have their own idea of some currencies' decimals. The shop's is the one that counts.
    const digits = { minimumFractionDigits: currencyExponent, maximumFractionDigits: currencyExponent };
    this.withSymbol = new Intl.NumberFormat(locale, { ...digits, style: 'currency', currency });
    this.bare = new Intl.NumberFormat(locale, { ...digits, useGrouping: false, numberingSystem: 'latn' });
  }

  /** 12900 is "$129.00", "¥12,900" or "KWD 12.900". */
  format(amount: number): string {
    return this.withSymbol.format(this.decimal(amount));
  }

  /** An amount as `parse` reads it. */
  formatForInput(amount: number): string {
    return this.bare.format(this.decimal(amount));
  }

  /** Reads "129", "129.5" or "129,50". Undefined for anything else, which includes "1,000". */
  parse(text: string): number | undefined {
    const match = /^(?=.*\d)(\d*)(?:([.,])(\d*))?$/.exec(text.normalize('NFKC').trim());
    if (!match) return undefined;
    const [, whole = '', separator = '', fraction = ''] = match;
    const mayBeThousands = fraction.length === 3 && !this.formatForInput(0).includes(separator);
    if (fraction.length > this.exponent || mayBeThousands) return undefined;
    const amount = Number(whole + fraction.padEnd(this.exponent, '0'));
    return Number.isSafeInteger(amount) ? amount : undefined;
  }

  private decimal(amount: number): Intl.StringNumericLiteral {
    return `${amount}e-${this.exponent}` as Intl.StringNumericLiteral;
  }
}
