import { z } from 'zod';
import { filterSchema, pagingSchema } from '../catalog/listing/listing.schemas.js';
import { cardSchema } from '../catalog/products/product-output.schemas.js';

const DEFAULT_LIMIT = 10;

export const suggestQuerySchema = z.object({
  q: filterSchema.shape.q,
  limit: z
    .preprocess((value) => (String(value).trim() ? value : DEFAULT_LIMIT), pagingSchema.shape.limit.unwrap())
    .default(DEFAULT_LIMIT),
});

export type SuggestQuery = z.output<typeof suggestQuerySchema>;

export const suggestionsSchema = z.object({ items: z.array(cardSchema) });
