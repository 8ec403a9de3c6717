import { once } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { CatalogFileError } from '../formats/parsed-product.js';
import { readCatalog } from '../formats/read-catalog.js';
import { batchesOf, signaturesOf } from './batches.js';
import type { ReaderInput, ReaderMessage } from './messages.js';

const { bytes, options, entriesDone } = workerData as ReaderInput;

function* messages(): Generator<ReaderMessage> {
  try {
    if (entriesDone === null) {
      for (const item of signaturesOf(readCatalog(bytes, options))) yield { item };
      yield { endOfPass: true };
    }
    for (const item of batchesOf(readCatalog(bytes, options), entriesDone ?? 0)) yield { item };
    yield { endOfPass: true };
  } catch (error) {
    if (!(error instanceof CatalogFileError)) throw error;
    yield { refusal: error.message };
  }
}

for (const message of messages()) {
  parentPort!.postMessage(message);
  await once(parentPort!, 'message');
}
