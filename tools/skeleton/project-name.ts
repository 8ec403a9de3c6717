/** npm's own limit. */
const MAX_NAME_LENGTH = 214;
/** The lines of code that hold the title still fit Prettier's width. */
const MAX_TITLE_LENGTH = 40;

export interface ProjectName {
  /** For package.json: `corner-shop`. */
  packageName: string;
  /** For people: `Corner Shop`. It needs no escaping in Markdown, HTML or a string. */
  title: string;
}

export function projectName(folderName: string): ProjectName {
  const plain = folderName.normalize('NFKD').replaceAll(/[\p{M}'’]/gu, '');
  const packageName = (plain.toLowerCase().match(/[a-z\d]+(?:[._][a-z\d]+)*/g) ?? []).join('-');
  if (packageName === '' || packageName === 'node_modules' || packageName.length > MAX_NAME_LENGTH) {
    throw new Error(
      `"${folderName}" cannot name an npm package. Choose a folder name with 1 to ${MAX_NAME_LENGTH} Latin letters or digits, such as my-shop.`,
    );
  }
  const words = folderName.normalize().replaceAll("'", '’');
  const title = words.match(/[\p{L}\p{N}]+(?:[-._’][\p{L}\p{N}]+)*/gu)!.join(' ');
  return { packageName, title: title.slice(0, MAX_TITLE_LENGTH).trim() };
}
