import { z } from 'zod';
import { limitSchema, optional } from '../catalog/listing/listing.schemas.js';
import { PRODUCT_LIMITS, textSchema } from '../catalog/products/product-input.schemas.js';

export const trendingQuerySchema = z.object({
  category: optional(textSchema(PRODUCT_LIMITS.categoryLength)),
  limit: limitSchema(),
});

export type TrendingQuery = z.output<typeof trendingQuerySchema>;
