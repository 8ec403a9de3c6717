import { importFile, NoImportsError } from '../importer/import-file.js';
import { fromPackageRoot } from '../package-root.js';
import type { RunningService } from './address.js';
import { deleteRecord, readRecord } from './records.js';

const SAMPLE_CATALOG = fromPackageRoot('apps/product-service/sample-catalog.csv');

/** Importing again never duplicates, so this also completes a first start that was interrupted. */
export async function finishSampleCatalog(service: RunningService): Promise<void> {
  // With no worker, the import would wait for ever.
  if (!readRecord('sample-pending') || process.env.WORKERS === 'off') return;
  try {
    const { products } = await importFile(SAMPLE_CATALOG, service);
    console.log(`\nLoaded ${products} sample products.`);
  } catch (error) {
    if (!(error instanceof NoImportsError)) throw error;
    console.log('\nThe shop starts empty: its sample products need the imports feature.');
  }
  deleteRecord('sample-pending');
}
