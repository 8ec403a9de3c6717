// A compiler plugin, which nest-cli.json names from inside node_modules. Nest's own `deleteOutDir` would take the code
// from under a running service whenever another terminal builds, and would keep a deleted migration in watch mode.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const OUTPUT = /\.js(\.map)?$/;

/** Deletes the built files whose source is gone, and transforms nothing. */
export function before(_options, program) {
  const { outDir, rootDir } = program.getCompilerOptions();
  for (const file of existsSync(outDir) ? readdirSync(outDir, { recursive: true }) : []) {
    if (OUTPUT.test(file) && !program.getSourceFile(join(rootDir, file.replace(OUTPUT, '.ts')))) {
      rmSync(join(outDir, file), { force: true });
    }
  }
  return () => (source) => source;
}
