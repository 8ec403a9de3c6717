import { spawnSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findPrograms } from './installed.js';
import { folderForPostgres } from './local-folder.js';

/**
 * Installs a conda-forge package for this project, once, and returns the folder of its programs. Returns
 * undefined if the machine has neither micromamba nor conda, or if they fail.
 */
export function installFromCondaForge(name: string, version: number): string | undefined {
  const [conda] = findPrograms(['micromamba', 'conda']);
  if (!conda) return undefined;

  const prefix = join(folderForPostgres(`${name}-${version}`), 'env');
  const finished = join(prefix, 'installed');
  if (!existsSync(finished)) {
    console.log(`Installing ${name} ${version} from conda-forge into ${prefix}`);
    rmSync(prefix, { recursive: true, force: true });
    const { status } = spawnSync(
      conda,
      [
        'create',
        '--yes',
        '--quiet',
        '--prefix',
        prefix,
        '--override-channels',
        '--channel',
        'conda-forge',
        `${name}=${version}`,
      ],
      { stdio: ['ignore', 'ignore', 'inherit'] },
    );
    if (status !== 0) return undefined;
    writeFileSync(finished, '');
  }
  return join(prefix, 'bin');
}
