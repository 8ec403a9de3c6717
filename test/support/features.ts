import { readFileSync } from 'node:fs';
import { fromPackageRoot } from '../../tools/package-root.js';

const FEATURES = readFileSync(fromPackageRoot('apps/product-service/src/features.ts'), 'utf8');

/** Whether features.ts has the feature in that folder. A test that spans features asks, so that any can go. */
export const hasFeature = (folder: string) => FEATURES.includes(`/${folder}/`);
