import { optional, pageSchema, pagingSchema, repeated, wholeNumber } from '@hotshelf/platform';
import { z } from 'zod';
import { idSchema, PRODUCT_LIMITS, textSchema } from '../products/product-input.schemas.js';
import { cardSchema } from '../products/product-output.schemas.js';
import { SORTS } from './cursor.js';

const MAX_QUERY_LENGTH = 1000;

const flag = z.preprocess(
  (value) => (value === 'true' || value === 'false' ? value === 'true' : value),
  z.boolean('Must be true or false'),
);

export const filterSchema = z.object({
  minPrice: optional(wholeNumber(0, Number.MAX_SAFE_INTEGER)),
  maxPrice: optional(wholeNumber(0, Number.MAX_SAFE_INTEGER)),
  category: repeated(textSchema(PRODUCT_LIMITS.categoryLength)),
  vendor: repeated(textSchema(PRODUCT_LIMITS.nameLength)),
  tag: repeated(textSchema(PRODUCT_LIMITS.nameLength)),
  available: repeated(flag),
  onSale: repeated(flag),
  q: optional(textSchema(MAX_QUERY_LENGTH)),
});

export const listQuerySchema = filterSchema
  .extend({ ...pagingSchema.shape, sort: optional(z.enum(SORTS)), ids: repeated(idSchema) })
  .refine(
    ({ ids, limit: _limit, ...others }) =>
      !ids || Object.values(others).every((value) => value === undefined),
    {
      path: ['ids'],
      message: 'Cannot be combined with a filter, sort or cursor',
    },
  );

export type Filter = z.output<typeof filterSchema>;
export type ListQuery = z.output<typeof listQuerySchema>;

export const cardListSchema = z.object({ items: z.array(cardSchema) });
export const cardPageSchema = pageSchema(cardSchema);

const facetSchema = z.array(z.object({ value: z.string(), count: z.int() }));

export const facetsSchema = z.object({
  total: z.int(),
  vendors: facetSchema,
  tags: facetSchema,
  categories: facetSchema,
  price: z.object({ min: z.int().nullable(), max: z.int().nullable() }),
});

const categorySchema = z
  .object({
    slug: z.string(),
    name: z.string(),
    count: z.int(),
    get children(): z.ZodArray<typeof categorySchema> {
      return z.array(categorySchema);
    },
  })
  .meta({ id: 'Category' });

export const categoryTreeSchema = z.object({ items: z.array(categorySchema) });

export type Facets = z.output<typeof facetsSchema>;
export type Category = z.output<typeof categorySchema>;
