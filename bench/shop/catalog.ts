import { seededRandom } from '../../test/support/seeded-random.mjs';

const SYLLABLES =
  'ba be bi bo ca co da de di fa fi ga go ha jo ka la le li lo ma me mi mo na ne no pa pe ra re ri ro sa se si ta te ti to va vi wa ya za'.split(
    ' ',
  );

const random = seededRandom(2027);
const syllable = (): string => SYLLABLES[Math.floor(random() * SYLLABLES.length)]!;
const VOCABULARY = Array.from({ length: 50_000 }, (_, rank) =>
  Array.from({ length: 2 + (rank % 3) }, syllable).join(''),
);

/** One of the items, drawn by Zipf's law: the first is the likeliest. */
export function skewed<Item>(items: Item[], next: () => number): Item {
  return items[Math.floor((items.length + 1) ** next()) - 1]!;
}

/** A word drawn by Zipf's law, as those of real titles are. */
export function randomWord(next: () => number): string {
  return skewed(VOCABULARY, next);
}

/** Slugs, the fullest first. Each has ten below it, such as `aisle-3/shelf-7`. */
export const CATEGORIES = Array.from({ length: 20 }, (_, aisle) => `aisle-${aisle}`);
const AISLES = [...CATEGORIES.keys()];
const SHELVES = AISLES.slice(0, 10);
const VENDORS = [...new Set(VOCABULARY.slice(1000))].slice(0, 2000);
const TAGS = [...new Set(VOCABULARY.slice(5000))].slice(0, 500);

function productRow(index: number, next: () => number): string {
  const title = Array.from({ length: 5 }, () => randomWord(next)).join(' ');
  const vendor = skewed(VENDORS, next);
  // A vendor sells mostly in one aisle, and each aisle has its own level of prices.
  const aisle = next() < 0.6 ? VENDORS.indexOf(vendor) % AISLES.length : skewed(AISLES, next);
  const price = Math.floor((5 + ((aisle * 7) % 20) * 5) * 10 ** (next() + next() - 1));
  const tags = new Set(Array.from({ length: Math.floor(next() * 4) }, () => skewed(TAGS, next)));
  if (price >= 200 && next() < 0.7) tags.add('premium');
  if (price < 10 && next() < 0.5) tags.add('bargain');
  return [
    `product-${index}`,
    title,
    vendor,
    `Aisle ${aisle} > Shelf ${skewed(SHELVES, next)}`,
    `"${[...tags].join()}"`,
    `SKU-${index}`,
    `${price}.99`,
    next() < 0.12 ? `${Math.ceil(price * 1.3) + 1}.99` : '',
    next() < 0.04 ? 0 : Math.ceil(next() * 200),
  ].join();
}

/**
 * A flat CSV of the products from number `first` up to `products`: titles of five words, 2,000 vendors, 200
 * categories and 502 tags, all skewed, and prices below 1,000 that often tie. 12% are on sale and 4% sold out.
 */
export function catalogFile(products: number, first = 0): string {
  const next = seededRandom(7 + first);
  const rows = Array.from({ length: products - first }, (_, offset) => productRow(first + offset, next));
  return ['slug,name,brand,category,tags,sku,price,compare at price,stock', ...rows].join('\n');
}
