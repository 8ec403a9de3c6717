import { z } from 'zod';
import { sanitizeDescription } from './sanitize-description.js';
import { categoryPath, MAX_HANDLE_LENGTH } from './slugs.js';

/** The most that one product may hold. Lengths are in characters. */
export const PRODUCT_LIMITS = {
  titleLength: 1000,
  descriptionLength: 500_000,
  nameLength: 255,
  categoryLength: 500,
  categoryDepth: 12,
  urlLength: 4096,
  tags: 500,
  categories: 100,
  images: 1000,
  options: 100,
  variants: 5000,
  price: 10_000_000_000_000,
  stock: 2_000_000_000,
} as const;

export const PRODUCT_STATUSES = ['active', 'unlisted', 'draft', 'archived'] as const;
export type ProductStatus = (typeof PRODUCT_STATUSES)[number];

/** Whether Postgres can hold this text. */
export function isStorable(text: string): boolean {
  return !/[\0\p{Surrogate}]/u.test(text);
}

export const storableTextSchema = z
  .string()
  .refine(isStorable, 'Must not contain a NUL character or half of a surrogate pair');

/** Storable text, trimmed and in one Unicode form. */
export function textSchema(maxLength: number): z.ZodString {
  return storableTextSchema.trim().normalize('NFC').max(maxLength, { abort: true });
}

/** For URLs and HTML that holds them: in another Unicode form, a file name is another file's. */
function verbatimSchema(maxLength: number): z.ZodString {
  return storableTextSchema.trim().max(maxLength, { abort: true });
}

export const idSchema = z.guid().toLowerCase();
export const priceSchema = z.int().min(0).max(PRODUCT_LIMITS.price);
export const stockSchema = z.int().min(-PRODUCT_LIMITS.stock).max(PRODUCT_LIMITS.stock);

const name = textSchema(PRODUCT_LIMITS.nameLength).min(1);
const optionalName = textSchema(PRODUCT_LIMITS.nameLength).nullable();
const optionValue = textSchema(PRODUCT_LIMITS.titleLength).min(1);

const imageUrl = verbatimSchema(PRODUCT_LIMITS.urlLength)
  .min(1)
  .regex(/^(https?:|[^:/?#]*([/?#]|$))/i, 'Must be an http(s) URL or a path');

/** A handle or an id. An id has one spelling, so that it has one cache entry. */
export const addressSchema = textSchema(MAX_HANDLE_LENGTH).overwrite((text) =>
  z.regexes.guid.test(text) ? text.toLowerCase() : text,
);

export const handleSchema = addressSchema.regex(
  /^(?!\.+$)[^\s/\\?#]+$/,
  'Must be one URL segment: not empty, and without spaces, slashes, "?" or "#"',
);

const category = textSchema(PRODUCT_LIMITS.categoryLength).refine((text) => {
  const depth = categoryPath(text).length;
  return depth >= 1 && depth <= PRODUCT_LIMITS.categoryDepth;
}, `Must be 1 to ${PRODUCT_LIMITS.categoryDepth} names, such as "Outerwear > Jackets"`);

const description = verbatimSchema(PRODUCT_LIMITS.descriptionLength).transform((html, context) => {
  try {
    return sanitizeDescription(html).trim();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    context.addIssue(error.message);
    return z.NEVER;
  }
});

export const variantDraftSchema = z.strictObject({
  id: idSchema.optional(),
  price: priceSchema,
  compareAtPrice: priceSchema.nullable().optional(),
  sku: optionalName.optional(),
  options: z.record(name, optionValue).optional(),
  image: imageUrl.nullable().optional(),
  stock: stockSchema.nullable().optional(),
  allowBackorder: z.boolean().optional(),
});

/** A product's options are all those that any of its variants names, so they are counted together. */
export function variantListSchema<T extends z.ZodType<{ options?: Record<string, string> }>>(
  variant: T,
): z.ZodArray<T> {
  return z
    .array(variant)
    .min(1)
    .max(PRODUCT_LIMITS.variants)
    .refine(
      (variants) =>
        new Set(variants.flatMap(({ options = {} }) => Object.keys(options))).size <= PRODUCT_LIMITS.options,
      `Must have at most ${PRODUCT_LIMITS.options} options between them`,
    );
}

/** Checks a product against the limits and sanitises its description. It needs no Nest, so runs in a worker. */
export const productDraftSchema = z.strictObject({
  handle: handleSchema.optional(),
  title: textSchema(PRODUCT_LIMITS.titleLength).min(1),
  descriptionHtml: description.optional(),
  vendor: optionalName.optional(),
  status: z.enum(PRODUCT_STATUSES).optional(),
  tags: z.array(name).max(PRODUCT_LIMITS.tags).optional(),
  categories: z.array(category).max(PRODUCT_LIMITS.categories).optional(),
  images: z
    .array(z.strictObject({ url: imageUrl, alt: textSchema(PRODUCT_LIMITS.urlLength).nullable().optional() }))
    .max(PRODUCT_LIMITS.images)
    .optional(),
  options: z
    .array(z.strictObject({ name, values: z.array(optionValue).max(PRODUCT_LIMITS.variants) }))
    .max(PRODUCT_LIMITS.options)
    .optional(),
  variants: variantListSchema(variantDraftSchema),
});

/**
 * A product to be saved. A field left out keeps its stored value or, in a new product, takes its default.
 * The same holds for a variant whose `id` names a stored one; a variant without such an `id` is new.
 */
export type ProductDraft = z.output<typeof productDraftSchema>;
export type VariantDraft = z.output<typeof variantDraftSchema>;
