import { byId } from '../dom.js';
import type { Money } from '../money.js';
import { refine } from '../navigation.js';
import type { Place } from '../place.js';

const lowest = byId<HTMLInputElement>('min-price');
const highest = byId<HTMLInputElement>('max-price');

export function showPriceFilter({ minPrice, maxPrice }: Place, money: Money): void {
  byId('currency').textContent = money.currency;
  lowest.value = minPrice === undefined ? '' : money.formatForInput(minPrice);
  highest.value = maxPrice === undefined ? '' : money.formatForInput(maxPrice);
  complain(undefined, '');
  byId('price-filter').onsubmit = (event) => {
    event.preventDefault();
    apply(money);
  };
}

function apply(money: Money): void {
  const unreadable = [lowest, highest].find(({ value }) => value.trim() && money.parse(value) === undefined);
  if (unreadable) return complain(unreadable, `Write a price like ${money.formatForInput(12500)}.`);
  const [minPrice, maxPrice] = [money.parse(lowest.value), money.parse(highest.value)];
  if (minPrice !== undefined && maxPrice !== undefined && minPrice > maxPrice) {
    return complain(highest, 'The highest price is below the lowest.');
  }
  refine({ minPrice, maxPrice });
}

function complain(culprit: HTMLInputElement | undefined, message: string): void {
  byId('price-error').textContent = message;
  for (const input of [lowest, highest]) input.ariaInvalid = String(input === culprit);
  culprit?.focus();
}
