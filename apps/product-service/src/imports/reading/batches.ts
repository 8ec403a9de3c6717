import { z } from 'zod';
import {
  handleSchema,
  type ProductDraft,
  productDraftSchema,
} from '../../catalog/products/product-input.schemas.js';
import { toHandle } from '../../catalog/products/slugs.js';
import type { CatalogEntry, ParsedProduct } from '../formats/parsed-product.js';
import { type Signature, signatureOf } from '../matching/signatures.js';
import type { Batch } from './messages.js';

// The main thread handles a message in one go, so these bound how long a request can wait behind it.
const SIGNATURES_PER_MESSAGE = 2000;
const ENTRIES_PER_BATCH = 500;
const CHARACTERS_PER_BATCH = 500_000;

export function* signaturesOf(entries: Iterable<CatalogEntry>): Generator<Signature[]> {
  let signatures: Signature[] = [];
  let position = 0;
  for (const entry of entries) {
    if ('product' in entry) signatures.push(signatureOf(entry.product, position, handleOf(entry.product)));
    position++;
    if (signatures.length < SIGNATURES_PER_MESSAGE) continue;
    yield signatures;
    signatures = [];
  }
  if (signatures.length > 0) yield signatures;
}

/** Checks and sanitises the entries after the first `skipped`, a batch at a time. */
export function* batchesOf(entries: Iterable<CatalogEntry>, skipped: number): Generator<Batch> {
  let batch = emptyBatch(skipped);
  let characters = 0;
  let seen = 0;
  for (const entry of entries) {
    if (++seen <= skipped) continue;
    if ('rejection' in entry) {
      batch.rejected.push(entry.rejection);
    } else {
      addProduct(batch, entry.product);
      characters += JSON.stringify(entry.product).length;
    }
    batch.end = seen;
    batch.progress = entry.progress;
    if (batch.end - batch.start < ENTRIES_PER_BATCH && characters < CHARACTERS_PER_BATCH) continue;
    yield batch;
    batch = emptyBatch(seen);
    characters = 0;
  }
  if (batch.end > batch.start) yield batch;
}

function emptyBatch(start: number): Batch {
  return { start, end: start, progress: 0, rows: [], rejected: [] };
}

/** The catalog's schema is strict, so what only an import knows of is taken off for the check. */
function addProduct(batch: Batch, product: ParsedProduct): void {
  const { line, hasRejectedRows, identity: _identity, id: _id, url: _url, sku: _sku, ...fields } = product;
  const variants = product.variants.map(({ backInStock: _backInStock, ...variant }) => variant);
  const handle = handleOf(product);
  const checked = productDraftSchema.safeParse({ ...fields, handle, variants });
  if (!checked.success) {
    batch.rejected.push({ line, reason: firstFault(checked.error) });
    return;
  }
  const draft = {
    ...checked.data,
    variants: checked.data.variants.map((variant, index) => ({
      ...variant,
      backInStock: product.variants[index]!.backInStock,
    })),
  };
  batch.rows.push({ line, signature: signatureOf(product, batch.end, handle), draft, hasRejectedRows });
}

/** A handle that is no URL segment, such as "Blue Mug", is made into one. */
function handleOf({ handle }: ParsedProduct): string | undefined {
  return handle ? (handleSchema.safeParse(handle).data ?? toHandle(handle)) : undefined;
}

function firstFault({ issues: [issue] }: z.ZodError<ProductDraft>): string {
  return `${z.core.toDotPath(issue!.path)}: ${issue!.message}`;
}
