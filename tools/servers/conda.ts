import { spawnSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { findPrograms } from './installed.js';
import { folderForPostgres } from './local-folder.js';

/**
 * Installs a conda-forge package for this project, once, and adds its programs to the end of the PATH. Does
 * nothing on a machine with neither micromamba nor conda.
 */
export function installFromCondaForge(name: string, version: number): void {
  const [conda] = findPrograms(['micromamba', 'conda']);
  if (!conda) return;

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
    if (status !== 0) return;
    writeFileSync(finished, '');
  }
  process.env.PATH += delimiter + join(prefix, 'bin');
}
