#!/usr/bin/env node
// npm makes this file executable once, which a file in dist/ might not stay.
import { existsSync } from 'node:fs';

const BUILT = new URL('../dist/tools/hotshelf.js', import.meta.url);

if (existsSync(BUILT)) {
  await import(BUILT.href);
} else {
  console.error('This project is not built yet. Run "npm ci", then this command again.');
  process.exitCode = 1;
}
