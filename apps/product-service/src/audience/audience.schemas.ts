import { optional } from '@hotshelf/platform';
import { z } from 'zod';
import { idSchema } from '../catalog/products/product-input.schemas.js';

/** How long visitors' counts are kept, and so the longest report: a quarter. */
export const REPORT_DAYS = 92;

const dateSchema = z.iso.date('Must be a date such as 2027-01-31');

export const audienceQuerySchema = z.object({
  from: optional(dateSchema).describe('The first UTC day. By default the report covers a week'),
  to: optional(dateSchema).describe('The last UTC day. Today by default'),
  productId: optional(idSchema).describe('Counts only the visitors of this product'),
});

const uniqueVisitors = z.int().nullable().describe('An estimate. Null if the product was not counted');

export const reportSchema = z.object({
  from: dateSchema,
  to: dateSchema,
  productId: idSchema.nullable(),
  uniqueVisitors,
  days: z.array(
    z.object({ date: dateSchema, uniqueVisitors, activeShoppers: z.int().describe('In the whole shop') }),
  ),
});

export const streakSchema = z.object({ days: z.int(), activeToday: z.boolean() });

export type AudienceQuery = z.output<typeof audienceQuerySchema>;
export type Report = z.output<typeof reportSchema>;
export type Streak = z.output<typeof streakSchema>;
