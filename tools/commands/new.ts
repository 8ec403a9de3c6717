import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { projectName } from '../skeleton/project-name.js';
import { skeletonOf } from '../skeleton/skeleton.js';
import { readSources } from '../skeleton/sources.js';
import { type Command, typedPath, UsageError } from './command.js';

/** What `git init` and macOS's Finder leave in a folder that a person would call empty. */
const HARMLESS = ['.git', '.DS_Store'];

export const newCommand: Command = {
  name: 'new',
  usage: `
  new DIR                 Write a project of your own, named after the folder`,

  async run(args) {
    const [typed, ...others] = parseArgs({ args, allowPositionals: true }).positionals;
    if (!typed || others.length > 0) {
      throw new UsageError('Name one folder for the project. Put quotes around a name with spaces.');
    }
    const folder = typedPath(typed);
    requireEmpty(folder);
    const name = projectName(basename(folder));
    for (const [path, content] of skeletonOf(readSources(), name)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content, { flag: 'wx' });
    }
    console.log(`Wrote ${name.packageName} to ${folder}. In that folder:

  npm ci && npm start   # serves a sample shop
  npm ci && npm test    # runs every test`);
  },
};

function requireEmpty(folder: string): void {
  if (!existsSync(folder)) return;
  if (!statSync(folder).isDirectory()) throw new Error(`${folder} is a file. Name a new or empty folder.`);
  const found = readdirSync(folder).find((entry) => !HARMLESS.includes(entry));
  if (found) throw new Error(`${folder} is not empty: it holds ${found}. Name a new or empty folder.`);
}
