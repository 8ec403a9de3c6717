// Run by npm's `prepare`, so that a package made from this checkout can write skeletons.
import { writeBundle } from './sources.js';

writeBundle();
