// Marks are 64-bit Bloom filters of a listing's terms and of its words. They sit in the indexes of `listing_terms`,
// so a search passes over most products that cannot match without fetching them. They are stored: to change how
// they are made is to rewrite every row.

const PREFIX_LENGTHS = [2, 3, 4];
const BITS = Array.from({ length: 64 }, (_, place) => BigInt.asIntN(64, 1n << BigInt(place)));

/** Three bits for each term. */
export function termMarks(terms: string[]): string {
  let marks = 0n;
  for (const term of terms) for (const seed of [1, 2, 3]) marks |= bitOf(term, term.length, seed);
  return String(marks);
}

/** A bit for each of a few starts of each word, and one more for a word that is known to be whole. */
export function wordMarks(words: string[], extent: 'whole' | 'start'): string {
  let marks = 0n;
  for (const word of words) {
    for (const length of PREFIX_LENGTHS) if (length <= word.length) marks |= bitOf(word, length, 1);
    if (extent === 'whole') marks |= bitOf(word, word.length, 2);
  }
  return String(marks);
}

/** A multiplicative hash of the text's start, by its top six bits. */
function bitOf(text: string, length: number, seed: number): bigint {
  let hash = seed << 16;
  for (let index = 0; index < length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x9e3779b1);
  return BITS[hash >>> 26]!;
}
