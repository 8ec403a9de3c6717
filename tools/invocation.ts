import { relative, sep } from 'node:path';
import { fromPackageRoot } from './package-root.js';

/** Whether the working folder has our source and npm scripts. An installed package is run from elsewhere. */
export function isInOwnProject(): boolean {
  return relative(fromPackageRoot('.'), '.') === '';
}

/** What this user types to start the service. */
export function startLine(): string {
  if (isInOwnProject()) return 'npm start';
  // Given a tarball or a URL, npx keeps the package in its cache, and "npx hotshelf" would not find it.
  if (fromPackageRoot('.').split(sep).includes('_npx')) return 'npx PACKAGE start';
  return process.env.npm_command ? 'npx hotshelf start' : 'hotshelf start';
}
