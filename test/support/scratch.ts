import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { TEMPORARY_FOLDER } from '../../tools/servers/postgres.js';

export const uniqueName = (prefix: string) => `${prefix}_${randomBytes(6).toString('hex')}`;

/** A path that does not exist yet. */
export const scratchPath = () => join(TEMPORARY_FOLDER, uniqueName('hotshelf'));
