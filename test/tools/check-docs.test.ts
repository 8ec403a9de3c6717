import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fromPackageRoot } from '../../tools/package-root.js';
import { scratchPath } from '../support/scratch.js';

test('each example in the docs is checked alone, and an error names its page and line', () => {
  const cwd = scratchPath();
  mkdirSync(join(cwd, 'docs'), { recursive: true });
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const fenced = (language: string, code: string) => `\`\`\`${language}\n${code}\n\`\`\`\n`;
  writeFileSync(join(cwd, 'tsconfig.json'), '{ "compilerOptions": { "lib": ["es2023"] } }');
  writeFileSync(join(cwd, 'README.md'), fenced('ts', 'const price = 1;') + fenced('sh', 'npm start'));
  // Blocks that name their files see each other, and not what a reader has put there.
  writeFileSync(join(cwd, 'rate.ts'), 'export {};');
  writeFileSync(
    join(cwd, 'docs/files.md'),
    fenced('ts', '// rate.ts\nexport const rate = 2;') +
      fenced('ts', "// new/tax.ts\nexport { rate } from '../rate.js';") +
      fenced('ts', "// new/total.ts\nexport { rate } from './tax.js';"),
  );
  writeFileSync(join(cwd, 'docs/page.md'), `# Page\n\n${fenced('ts', 'const tax = 2;\ntax + price;')}`);

  const run = spawnSync(process.execPath, [fromPackageRoot('dist/tools/check-docs.js')], {
    cwd,
    encoding: 'utf8',
  });
  expect(run).toMatchObject({
    status: 1,
    stdout: 'Checked 5 examples in the docs.\n',
    stderr: "docs/page.md:5:7 Cannot find name 'price'.\n",
  });
});
