export const MAX_HANDLE_LENGTH = 255;

/** Lower case with hyphens, in any script. Empty when the text has no letter or digit. */
function slugify(text: string): string {
  return text
    .replaceAll('İ', 'i')
    .toLowerCase()
    .normalize('NFC')
    .replace(/['‘’]|\p{Variation_Selector}/gu, '')
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, '-')
    .replace(/^-|-$/g, '');
}

/** Cuts a handle without leaving half a character or a hyphen at its end. */
export function shortenHandle(handle: string, length: number): string {
  return handle.length <= length ? handle : handle.slice(0, length).replace(/-?\p{Surrogate}?$/u, '');
}

/** The handle that a title suggests. */
export function toHandle(title: string): string {
  return shortenHandle(slugify(title), MAX_HANDLE_LENGTH) || 'product';
}

/** "Outerwear > Jackets" becomes `['Outerwear', 'Jackets']`. */
export function categoryPath(category: string): string[] {
  return category
    .split('>')
    .map((name) => name.trim())
    .filter((name) => name !== '');
}

/** `['Outerwear', 'Jackets']` becomes "outerwear/jackets". A name made only of symbols stands for itself. */
export function categorySlug(path: string[]): string {
  return path.map((name) => slugify(spellSigns(name)) || name.replaceAll('/', '-')).join('/');
}

/** The name of each of these categories, and of each above them, by slug. */
export function categoriesWithAncestors(categories: string[]): Map<string, string> {
  const names = new Map<string, string>();
  for (const path of categories.map(categoryPath)) {
    path.forEach((name, depth) => names.set(categorySlug(path.slice(0, depth + 1)), name));
  }
  return names;
}

/** A sign that ends a word is part of the name: "Galaxy S24+" is not "Galaxy S24", nor is "C#" "C++". */
function spellSigns(name: string): string {
  return name.replace(/(?<=[\p{L}\p{N}])[+#]+(?![\p{L}\p{N}+#])/gu, (signs) =>
    signs.replaceAll('+', ' plus').replaceAll('#', ' sharp'),
  );
}
