import { randomBytes } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const uniqueName = (prefix: string) => `${prefix}_${randomBytes(6).toString('hex')}`;

/** A path that does not exist yet. Root's own temporary folder may be closed to the user that runs Postgres. */
export const scratchPath = () => join(process.getuid?.() === 0 ? '/tmp' : tmpdir(), uniqueName('hotshelf'));
