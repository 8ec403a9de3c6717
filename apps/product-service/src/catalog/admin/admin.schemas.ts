import { pageSchema } from '@hotshelf/platform';
import { z } from 'zod';
import {
  productDraftSchema,
  stockSchema,
  variantDraftSchema,
  variantListSchema,
} from '../products/product-input.schemas.js';
import { adminProductSchema } from '../products/product-output.schemas.js';

/** `available` is derived, but allowed so that variants just read can be edited and sent back. */
const variantPatchSchema = variantDraftSchema
  .partial({ price: true })
  .extend({ available: z.boolean().optional().describe('Ignored: it follows from the stock') });

export const productPatchSchema = productDraftSchema
  .extend({ variants: variantListSchema(variantPatchSchema) })
  .partial();

export const stockChangeSchema = z.strictObject({ delta: stockSchema });

export const adminPageSchema = pageSchema(adminProductSchema);

export type ProductPatch = z.output<typeof productPatchSchema>;
export type StockChange = z.output<typeof stockChangeSchema>;
export type AdminPage = z.output<typeof adminPageSchema>;
