import { limitSchema, withDefault } from '@hotshelf/platform';
import { PERIODS } from '@hotshelf/redis';
import { z } from 'zod';

const MAX_AWARD = 1_000_000_000;

/** Whatever a token's `sub` may be, exactly as it is. */
export const shopperIdSchema = z.string('Must be 1 to 255 characters').min(1).max(255);

export const awardSchema = z.strictObject({
  shopperId: shopperIdSchema,
  points: z
    .int()
    .min(-MAX_AWARD)
    .max(MAX_AWARD)
    .refine((points) => points !== 0, 'Must not be 0')
    .describe('Negative for a correction'),
});

export const awardedSchema = awardSchema.extend({ total: z.int().describe('The points of all time') });

export const boardQuerySchema = z.object({
  period: withDefault(z.enum(PERIODS), 'all'),
  limit: limitSchema(),
});

const entrySchema = z.object({
  rank: z.int(),
  alias: z.string(),
  points: z.int(),
  shopperId: z.string().optional().describe('Only for the caller and those they follow'),
});

export const boardSchema = z.object({ items: z.array(entrySchema) });

export const friendsBoardSchema = boardSchema.extend({
  me: entrySchema.extend({
    rank: z.int().nullable().describe('Among everyone. Null until the caller gets points in the period'),
  }),
});

export const followingSchema = z.object({ items: z.array(z.object({ shopperId: z.string() })) });

export type Award = z.output<typeof awardSchema>;
export type Awarded = z.output<typeof awardedSchema>;
export type BoardQuery = z.output<typeof boardQuerySchema>;
export type Entry = z.output<typeof entrySchema>;
export type Board = z.output<typeof boardSchema>;
export type FriendsBoard = z.output<typeof friendsBoardSchema>;
export type Following = z.output<typeof followingSchema>;
