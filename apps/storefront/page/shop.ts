import { api, bodyOf } from './api/client.js';
import { Money } from './money.js';

let money: Money | undefined;

/** The shop's currency. It never changes, so the first answer is kept. */
export async function shopMoney(signal: AbortSignal): Promise<Money> {
  money ??= new Money(await bodyOf(api.GET('/v1/shop', { signal })), navigator.language);
  return money;
}
