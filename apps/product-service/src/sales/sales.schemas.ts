import { pageSchema } from '@hotshelf/platform';
import { z } from 'zod';
import { idSchema, PRODUCT_LIMITS, textSchema } from '../catalog/products/product-input.schemas.js';

const MAX_PRODUCT_IDS = 10_000;

const instant = z.iso
  .datetime({ offset: true, error: 'Must be a time with its zone, such as 2030-11-29T09:00:00Z' })
  .refine((text) => text.startsWith('2'), 'Must be in the years 2000 to 2999')
  .transform((text) => new Date(text));

export const saleDraftSchema = z
  .strictObject({
    productIds: z.array(idSchema).min(1).max(MAX_PRODUCT_IDS).nullish(),
    category: textSchema(PRODUCT_LIMITS.categoryLength).min(1).nullish().describe('A slug'),
    percentOff: z.int().min(1).max(99),
    startsAt: instant.optional().describe('Now, if left out'),
    endsAt: instant,
  })
  .refine(({ productIds, category }) => !productIds !== !category, {
    path: ['productIds'],
    message: 'Give either productIds or category',
  })
  .refine(({ startsAt, endsAt }) => endsAt > new Date() && (!startsAt || endsAt > startsAt), {
    path: ['endsAt'],
    message: 'Must be in the future, and after startsAt',
    when: ({ issues }) => issues.length === 0,
  });

export const saleSchema = z.object({
  id: z.uuid(),
  productIds: z.array(z.uuid()).nullable(),
  category: z.string().nullable(),
  percentOff: z.int(),
  startsAt: z.iso.datetime(),
  endsAt: z.iso.datetime(),
  status: z
    .enum(['scheduled', 'starting', 'running', 'ending', 'ended'])
    .describe('Prices are changing while it is starting or ending'),
});

export const salePageSchema = pageSchema(saleSchema);

export type SaleDraft = z.output<typeof saleDraftSchema>;
export type Sale = z.output<typeof saleSchema>;
export type SalePage = z.output<typeof salePageSchema>;
