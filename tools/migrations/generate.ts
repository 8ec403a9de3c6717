// `npm run migration:generate -- NAME`: writes the migration that the entities call for.
import { readdir, writeFile } from 'node:fs/promises';
import { format, resolveConfig } from 'prettier';
import { fromPackageRoot } from '../package-root.js';
import { lossesOf, migrationSource, unfilledColumnsOf } from './migration-source.js';
import { pendingChanges } from './pending-changes.js';

const NAME = /^[a-z][a-z\d]*([-_ ][a-z\d]+)*$/i;

async function generate([name = '', ...others]: string[]): Promise<void> {
  if (!NAME.test(name) || others.length > 0) {
    throw new Error(
      'Give one name, of letters, digits and dashes: npm run migration:generate -- add-reviews',
    );
  }
  const changes = await pendingChanges();
  if (changes.up.length === 0) return console.log('No changes: the migrations already match the entities.');

  const words = name.split(/[-_ ]|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase());
  const timestamp = await nextTimestamp();
  const className =
    words.map((word) => word.replace(/^./, (first) => first.toUpperCase())).join('') + timestamp;
  const file = `migrations/${timestamp}-${words.join('-')}.ts`;
  const filepath = fromPackageRoot(file);
  const style = { ...(await resolveConfig(filepath)), filepath };
  await writeFile(filepath, await format(migrationSource(className, changes), style));

  for (const column of unfilledColumnsOf(changes.up)) {
    console.log(
      `WARNING: ${column} has no default, so Postgres refuses it if the table has rows.\n` +
        'In that case give it a default or make it nullable, delete this migration and generate again.\n',
    );
  }
  const losses = lossesOf(changes.up);
  if (losses.length === 0) return console.log(`Wrote ${file}. The next start applies it.`);
  console.log(`Wrote ${file}.

WARNING: this migration
${losses.map((loss) => `  - ${loss}`).join('\n')}

A rename or a change of type can look like that: see docs/migrations.md.
The service will not start until you have read the file and deleted its first statement.`);
}

/** Migrations run in the order of their timestamps, and an earlier one may be ahead of this clock. */
async function nextTimestamp(): Promise<number> {
  const files = await readdir(fromPackageRoot('migrations'));
  return Math.max(Date.now(), ...files.map((file) => (Number.parseInt(file) || 0) + 1));
}

await generate(process.argv.slice(2)).catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
