#!/usr/bin/env node
// npm makes this file executable once. One in dist/ would lose that at the next build.
import '../dist/tools/hotshelf.js';
