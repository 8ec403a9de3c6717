import { fileURLToPath } from 'node:url';

// Tests load this file from tools/, and everything else from dist/tools/.
const ROOT = new URL(import.meta.url.endsWith('.ts') ? '../' : '../../', import.meta.url);

/** The path of a file that ships with this package, whatever the working folder. */
export function fromPackageRoot(path: string): string {
  return fileURLToPath(new URL(path, ROOT));
}
