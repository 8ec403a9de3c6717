import type { ProductDraft } from '../../catalog/products/product-input.schemas.js';
import type { ReadOptions, Rejection } from '../formats/parsed-product.js';
import type { Signature } from '../matching/signatures.js';
import type { IncomingVariant } from '../matching/match-variants.js';

export interface ReaderInput {
  bytes: Uint8Array<ArrayBuffer>;
  options: ReadOptions;
  /** How many entries to skip. When null, the file is read twice: first for its signatures, then in batches. */
  entriesDone: number | null;
}

/** The entries from `start` up to but not including `end`, checked and ready to save. */
export interface Batch {
  start: number;
  end: number;
  progress: number;
  rows: {
    line: number;
    signature: Signature;
    draft: ProductDraft & { variants: IncomingVariant[] };
    hasRejectedRows: boolean;
  }[];
  rejected: Rejection[];
}

/** The thread sends one, and the next only when that has been acknowledged. */
export type ReaderMessage = { item: Signature[] | Batch } | { endOfPass: true } | { refusal: string };
