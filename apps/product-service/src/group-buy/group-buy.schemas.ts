import { z } from 'zod';
import { priceSchema } from '../catalog/products/product-input.schemas.js';
import { categoryPath, categorySlug } from '../catalog/products/slugs.js';

/** Spellings of one region or category become the same text, so that their shoppers meet. */
export const wishSchema = z.object({
  region: z.string().trim().min(1).max(100).toLowerCase().normalize(),
  category: z
    .string()
    .max(500)
    // In a path, a slash is part of a name, as in "Electronics > TV/Video".
    .overwrite((text) => categorySlug(categoryPath(text.includes('>') ? text : text.replaceAll('/', '>'))))
    .min(1)
    .max(500)
    .describe('A slug, or a path such as "Outerwear > Jackets"'),
  budget: priceSchema.min(1).describe('In minor units'),
});

export const ticketSchema = z.object({
  id: z.uuid(),
  status: z.enum(['waiting', 'matched', 'cancelled', 'expired']),
  matchId: z.uuid().nullable(),
});

export type Wish = z.output<typeof wishSchema>;
export type GroupBuyTicket = z.output<typeof ticketSchema>;
