import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { fromPackageRoot } from '../../tools/package-root.js';
import { copyCheckout, run, startProject } from './project.js';

const ANY_TIME = expect.any(String);
const page = readFileSync(fromPackageRoot('docs/tutorial.md'), 'utf8');
const blocks = [...page.matchAll(/^```(\w+)\n(.*?)^```/gms)].map(([, language, code]) => ({
  language,
  code,
}));

test('a reader who follows the tutorial passes the checks and its test, and sees what the page shows', async () => {
  const project = copyCheckout();
  let address = '';
  let printed = '';
  const type = (commands: string) =>
    run(project, `set -e\n${commands.replaceAll('localhost:3000', address)}`);

  for (const { language, code } of blocks.slice(0, -2)) {
    if (language === 'ts') {
      const file = join(project, /^\/\/ (\S+)\n/.exec(code)![1]);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, code);
    } else if (code.endsWith('npm start\n')) {
      address = new URL((await startProject(project, code)).url).host;
    } else {
      printed += await type(code);
    }
  }

  const [lastCommand, answer] = blocks.slice(-2).map(({ code }) => code);
  const shown = JSON.parse(answer, (key, value) => (key === 'writtenAt' ? ANY_TIME : value));
  // The review appears once the consumer has seen it, which is sooner than a person can type.
  await expect.poll(async () => JSON.parse(/{.*}/.exec(await type(lastCommand))![0])).toEqual(shown);
  expect(printed).toMatch(/Wrote migrations\/\d+-add-reviews\.ts\. The next start applies it/);
  expect(printed).toMatch(/Tests +3 passed \(3\)/);
});
