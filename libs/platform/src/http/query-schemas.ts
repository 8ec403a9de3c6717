import { z } from 'zod';

// A query string holds only text, and a form sends its blank fields too. Here blank means "not given".

const DEFAULT_LIMIT = 20;
const MAX_LIMIT = 100;
const MAX_REPEATS = 100;
const MAX_CURSOR_LENGTH = 2000;

/** A query parameter that may be left out or blank. */
export function optional<T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> {
  return z.preprocess((value) => (isBlank(value) ? undefined : value), schema.optional()).optional();
}

/** A query parameter that takes `fallback` when it is left out or blank. */
export function withDefault<T extends string | number>(
  schema: z.ZodType<T>,
  fallback: z.util.NoUndefined<T>,
): z.ZodDefault<z.ZodType<T>> {
  return z.preprocess((value) => (isBlank(value) ? fallback : value), schema).default(fallback);
}

/** A query parameter that may be repeated. Its values are never split on commas. */
export function repeated<T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T[] | undefined>> {
  return z
    .preprocess((value) => {
      const values = [...new Set([value].flat())].filter((each) => !isBlank(each));
      return values.length > 0 ? values : undefined;
    }, z.array(schema).max(MAX_REPEATS).optional())
    .optional();
}

/** Digits only: `Number` would also read "0x10", "1e3" and " ". */
export function wholeNumber(min: number, max: number): z.ZodType<number> {
  return z.preprocess(
    (value) => (typeof value === 'string' && /^-?\d+$/.test(value) ? Number(value) : value),
    z.int(`Must be a whole number from ${min} to ${max}`).min(min).max(max),
  );
}

/** The `limit` of any list. */
export function limitSchema(fallback = DEFAULT_LIMIT): z.ZodDefault<z.ZodType<number>> {
  return withDefault(wholeNumber(1, MAX_LIMIT), fallback);
}

/** The query of a paged list. */
export const pagingSchema = z.object({
  limit: limitSchema(),
  cursor: optional(z.string().max(MAX_CURSOR_LENGTH)),
});

export type Paging = z.output<typeof pagingSchema>;

/** The answer of a paged list. */
export function pageSchema<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; nextCursor: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

function isBlank(value: unknown): boolean {
  return typeof value === 'string' && value.trim() === '';
}
