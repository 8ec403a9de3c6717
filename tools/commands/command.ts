import { resolve } from 'node:path';

/** One word after `hotshelf`. */
export interface Command {
  name: string;
  /** Its lines in the help. */
  usage: string;
  /** Rejects with a message for the user. */
  run(args: string[]): Promise<void>;
}

/** The arguments are wrong, so the command's usage is shown too. */
export class UsageError extends Error {}

/** A path as the user typed it. npm runs scripts in the package's folder and keeps the caller's in INIT_CWD. */
export function typedPath(path: string): string {
  return resolve(process.env.INIT_CWD ?? '.', path);
}
