import { z } from 'zod';
import { idSchema, PRODUCT_LIMITS, textSchema } from '../products/product-input.schemas.js';
import { cardSchema } from '../products/product-output.schemas.js';
import { SORTS } from './cursor.js';

const DEFAULT_LIMIT = 20;
const MAX_REPEATS = 100;
const MAX_QUERY_LENGTH = 1000;

/** A form sends its blank fields too; they mean "not given". */
function isBlank(value: unknown): boolean {
  return typeof value === 'string' && value.trim() === '';
}

export function optional<T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> {
  return z.preprocess((value) => (isBlank(value) ? undefined : value), schema.optional()).optional();
}

/** A parameter that may be repeated. Its values are never split on commas. */
function repeated<T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T[] | undefined>> {
  return z
    .preprocess((value) => {
      const values = [...new Set([value].flat())].filter((each) => !isBlank(each));
      return values.length > 0 ? values : undefined;
    }, z.array(schema).max(MAX_REPEATS).optional())
    .optional();
}

/** Digits only: `Number` would also read "0x10", "1e3" and " ". */
function wholeNumber(min: number, max: number): z.ZodType<number> {
  return z.preprocess(
    (value) => (typeof value === 'string' && /^-?\d+$/.test(value) ? Number(value) : value),
    z.int(`Must be a whole number from ${min} to ${max}`).min(min).max(max),
  );
}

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

/** A parameter that takes `fallback` when it is left out or blank. */
export function withDefault<T extends string | number>(
  schema: z.ZodType<T>,
  fallback: z.util.NoUndefined<T>,
): z.ZodDefault<z.ZodType<T>> {
  return z.preprocess((value) => (isBlank(value) ? fallback : value), schema).default(fallback);
}

export function limitSchema(fallback = DEFAULT_LIMIT): z.ZodDefault<z.ZodType<number>> {
  return withDefault(wholeNumber(1, 100), fallback);
}

export const pagingSchema = z.object({
  limit: limitSchema(),
  cursor: optional(z.string().max(2000)),
});

export const listQuerySchema = filterSchema
  .extend({ ...pagingSchema.shape, sort: optional(z.enum(SORTS)), ids: repeated(idSchema) })
  .refine(
    (query) =>
      !query.ids ||
      Object.entries(query).every(
        ([name, value]) => value === undefined || name === 'ids' || name === 'limit',
      ),
    { path: ['ids'], message: 'Cannot be combined with a filter, sort or cursor' },
  );

export type Filter = z.output<typeof filterSchema>;
export type Paging = z.output<typeof pagingSchema>;
export type ListQuery = z.output<typeof listQuerySchema>;

export const cardListSchema = z.object({ items: z.array(cardSchema) });
export const cardPageSchema = cardListSchema.extend({ nextCursor: z.string().nullable() });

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
