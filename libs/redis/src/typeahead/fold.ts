/** Longer words are cut, in the index and in queries alike. */
const MAX_WORD_LENGTH = 64;
/** How many characters of unspaced text are indexed from each position. */
const WINDOW_LENGTH = 8;

/** Letters that Unicode does not decompose into a plain letter and an accent. */
const PLAIN_LETTERS: Record<string, string> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  þ: 'th',
  ð: 'd',
  đ: 'd',
  ħ: 'h',
  ı: 'i',
  ł: 'l',
  ø: 'o',
  ς: 'σ',
};
const SPECIAL_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join('')}]`, 'g');

/** Marks that people leave out when they type. Those of Indic scripts, Thai and kana spell the word, so stay. */
const OPTIONAL_MARK =
  /(?=\p{M})[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]|\u0640|(?!\u200b)\p{Default_Ignorable_Code_Point}/gu;
const APOSTROPHE = /['‘’ʼʻ`´′＇׳]/g;
const SEPARATOR = /[^\p{L}\p{N}\p{M}']+/gu;
const UNSPACED_RUN = /([\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}]+)/u;

/** Lower-case words without accents, one space apart, still with their apostrophes. */
function simplify(text: string): string {
  return (
    text
      .replace(APOSTROPHE, "'")
      // Before decomposing, which would turn "™" into letters.
      .replace(/\p{S}/gu, ' ')
      .normalize('NFKD')
      .toLowerCase()
      .replace(OPTIONAL_MARK, '')
      .replace(SPECIAL_LETTER, (letter) => PLAIN_LETTERS[letter] ?? letter)
      .normalize('NFC')
      .replace(SEPARATOR, ' ')
  );
}

/** Splits folded text into distinct words, reading unspaced scripts through a window that moves by `step`. */
function split(folded: string, step: number): string[] {
  const words = new Set<string>();
  folded.split(UNSPACED_RUN).forEach((part, index) => {
    if (index % 2 === 0) {
      for (const word of part.split(' ')) {
        words.add(word.length > MAX_WORD_LENGTH ? Array.from(word).slice(0, MAX_WORD_LENGTH).join('') : word);
      }
      return;
    }
    const characters = Array.from(part);
    for (let start = 0; start < characters.length; start += step) {
      words.add(characters.slice(start, start + WINDOW_LENGTH).join(''));
    }
  });
  words.delete('');
  return [...words];
}

/** Text without case, accents or punctuation: "Łóżko Café!" becomes "lozko cafe". */
export function foldText(text: string): string {
  return simplify(text).replaceAll("'", '').replace(/ +/g, ' ').trim();
}

/**
 * The words to store for a text. It matches a query when each of {@link queryWords} starts one of these.
 * Chinese, Japanese and Thai have no spaces, so a word starts at each of their characters.
 */
export function indexWords(text: string): string[] {
  const simple = simplify(text);
  // "L'Oréal" is found by "loreal" and by "oreal", but "men's" not by "s".
  const elided = simple.match(/(?<=')[^' ]{3,}/g) ?? [];
  return split([simple.replaceAll("'", ''), ...elided].join(' '), 1);
}

/** The prefixes to look for among {@link indexWords}. They hold only letters, digits and marks. */
export function queryWords(query: string): string[] {
  return split(foldText(query), WINDOW_LENGTH);
}
