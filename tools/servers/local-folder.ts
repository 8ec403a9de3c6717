import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { postgresUser } from './postgres.js';

/** Holds the data, secrets and downloaded programs of the project in the working folder. */
export const LOCAL_FOLDER = '.hotshelf';

export function createLocalFolder(): void {
  mkdirSync(LOCAL_FOLDER, { recursive: true });
  writeFileSync(join(LOCAL_FOLDER, '.gitignore'), '*\n');
}

/**
 * The real path of `.hotshelf/<name>`, in a place open to the user that runs Postgres. For a project in root's
 * home, that name becomes a link into the system's lasting temporary folder.
 */
export function folderForPostgres(name: string): string {
  createLocalFolder();
  const path = resolve(LOCAL_FOLDER, name);
  if (existsSync(path)) return realpathSync(path);
  // A link whose target has been cleared away.
  rmSync(path, { force: true });
  if (spawnSync('/bin/sh', ['-c', 'cd "$0"', resolve(LOCAL_FOLDER)], postgresUser).status === 0) return path;

  const outside = mkdtempSync(`/var/tmp/hotshelf-${name}-`);
  chmodSync(outside, 0o711);
  symlinkSync(outside, path);
  return outside;
}
