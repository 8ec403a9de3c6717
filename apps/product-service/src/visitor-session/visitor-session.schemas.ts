import { z } from 'zod';
import { textSchema } from '../catalog/products/product-input.schemas.js';

const preference = textSchema(64).min(1).optional();

/** The fields are named and short, which bounds a session's size. Their meaning is the storefront's. */
export const sessionSchema = z.object({
  locale: preference,
  currency: preference,
  sort: preference,
  view: preference,
  theme: preference,
  storeId: preference,
});

const FIELDS = sessionSchema.keyof().options;

export const sessionPatchSchema = z
  .strictObject(Object.fromEntries(FIELDS.map((field) => [field, preference.nullable()])))
  .describe('Null removes a preference');

export type Session = z.output<typeof sessionSchema>;
export type SessionPatch = z.output<typeof sessionPatchSchema>;
