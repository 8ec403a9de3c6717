const SYLLABLES =
  'ba be bi bo ca co da de di fa fi ga go ha jo ka la le li lo ma me mi mo na ne no pa pe ra re ri ro sa se si ta te ti to va vi wa ya za'.split(
    ' ',
  );

/** Numbers from 0 up to 1, the same for the same seed. */
export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

const random = seededRandom(2027);
const syllable = (): string => SYLLABLES[Math.floor(random() * SYLLABLES.length)]!;
const VOCABULARY = Array.from({ length: 50_000 }, (_, rank) =>
  Array.from({ length: 2 + (rank % 3) }, syllable).join(''),
);

/** A word drawn by Zipf's law, as those of real titles are. */
export function randomWord(next: () => number): string {
  return VOCABULARY[Math.floor(VOCABULARY.length ** next()) - 1]!;
}

/** Slugs. Each has ten below it, such as `aisle-3/shelf-7`. */
export const CATEGORIES = Array.from({ length: 20 }, (_, aisle) => `aisle-${aisle}`);

/** A flat CSV: titles of five words, 500 vendors, 200 categories, and prices from 0.99 to 999.99 that often tie. */
export function catalogFile(products: number): string {
  const next = seededRandom(7);
  const below = (count: number): number => Math.floor(next() * count);
  const rows = Array.from({ length: products }, (_, index) => {
    const title = Array.from({ length: 5 }, () => randomWord(next)).join(' ');
    return `product-${index},${title},${VOCABULARY[below(500)]},Aisle ${below(20)} > Shelf ${below(10)},${below(1000)}.99`;
  });
  return ['slug,name,brand,category,price', ...rows].join('\n');
}
