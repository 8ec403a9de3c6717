import { Database, Settings } from '@hotshelf/platform';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { code as findCurrency } from 'currency-codes';

/** The shop's one currency. */
@Injectable()
export class ShopService implements OnModuleInit {
  readonly currency: string;
  /** Its decimals by ISO 4217. Those of `Intl` are a display habit, and differ for IQD, IDR, HUF and more. */
  readonly currencyExponent: number;

  constructor(
    settings: Settings,
    private readonly database: Database,
  ) {
    this.currency = settings.shopCurrency;
    // The settings have refused any code that is not on this list.
    this.currencyExponent = findCurrency(this.currency)!.digits;
  }

  /** Prices are stored as bare numbers, so another currency would silently reprice the whole catalog. */
  async onModuleInit(): Promise<void> {
    const [recorded] = await this.database.query<{ currency: string }>(
      `INSERT INTO shop (currency) VALUES ($1)
       ON CONFLICT (singleton) DO UPDATE
       SET currency = CASE WHEN EXISTS (SELECT FROM products) THEN shop.currency ELSE excluded.currency END
       RETURNING currency`,
      [this.currency],
    );
    if (recorded && recorded.currency !== this.currency) {
      throw new Error(
        `SHOP_CURRENCY is ${this.currency}, but this database's products are priced in ${recorded.currency}. ` +
          `Set SHOP_CURRENCY=${recorded.currency}, or use an empty database.`,
      );
    }
  }
}
