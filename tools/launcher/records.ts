import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LOCAL_FOLDER } from '../servers/local-folder.js';

/** What the launcher keeps in `.hotshelf/`, by file name. */
interface Records {
  /** Made once, so that they last from one start to the next. */
  secrets: { adminKey: string; postgresPassword: string; redisPassword: string };
  /** Of the local servers at the last start. */
  ports: { postgres?: number; redis?: number };
  /** Present from a start until its clean stop. */
  running: { url: string; adminKey: string };
  /** Present from just before the database is created until the sample catalog is in it. */
  'sample-pending': true;
}

const pathOf = (name: keyof Records): string => join(LOCAL_FOLDER, `${name}.json`);

export function readRecord<Name extends keyof Records>(name: Name): Records[Name] | undefined {
  if (!existsSync(pathOf(name))) return undefined;
  return JSON.parse(readFileSync(pathOf(name), 'utf8')) as Records[Name];
}

/** Writes the whole record or none of it, for this user's eyes only. */
export function writeRecord<Name extends keyof Records>(name: Name, value: Records[Name]): void {
  const draft = `${pathOf(name)}.new`;
  writeFileSync(draft, JSON.stringify(value), { mode: 0o600, flush: true });
  renameSync(draft, pathOf(name));
}

export function deleteRecord(name: keyof Records): void {
  rmSync(pathOf(name), { force: true });
}

export function lastingSecrets(): Records['secrets'] {
  const secret = (): string => randomBytes(24).toString('hex');
  const secrets = readRecord('secrets') ?? {
    adminKey: secret(),
    postgresPassword: secret(),
    redisPassword: secret(),
  };
  writeRecord('secrets', secrets);
  return secrets;
}
