import { limitSchema, optional } from '@hotshelf/platform';
import { z } from 'zod';
import { PRODUCT_LIMITS, textSchema } from '../catalog/products/product-input.schemas.js';

export const trendingQuerySchema = z.object({
  category: optional(textSchema(PRODUCT_LIMITS.categoryLength)),
  limit: limitSchema(),
});

export type TrendingQuery = z.output<typeof trendingQuerySchema>;
