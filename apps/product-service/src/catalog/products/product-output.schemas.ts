import { z } from 'zod';
import { discountedVariants, formerPrice, isAvailable, offerOf } from './offer.js';
import { PRODUCT_STATUSES } from './product-input.schemas.js';
import type { Product, Variant } from './product.entity.js';
import { categoryPath, categorySlug } from './slugs.js';

const variantSchema = z.object({
  id: z.uuid(),
  sku: z.string().nullable(),
  options: z.record(z.string(), z.string()),
  price: z.int(),
  compareAtPrice: z.int().nullable(),
  image: z.string().nullable(),
  available: z.boolean(),
});

export const cardSchema = z.object({
  id: z.uuid(),
  handle: z.string(),
  title: z.string(),
  vendor: z.string().nullable(),
  status: z.enum(PRODUCT_STATUSES),
  tags: z.array(z.string()),
  categories: z.array(z.object({ slug: z.string(), path: z.array(z.string()) })),
  images: z.array(z.object({ url: z.string(), alt: z.string().nullable() })),
  currency: z.string(),
  minPrice: z.int(),
  maxPrice: z.int(),
  compareAtPrice: z.int().nullable(),
  available: z.boolean(),
  updatedAt: z.iso.datetime(),
});

export const productSchema = cardSchema.extend({
  descriptionHtml: z.string(),
  options: z.array(z.object({ name: z.string(), values: z.array(z.string()) })),
  variants: z.array(variantSchema),
});

export const adminVariantSchema = variantSchema.extend({
  stock: z.int().nullable(),
  allowBackorder: z.boolean(),
});

export const adminProductSchema = productSchema.extend({ variants: z.array(adminVariantSchema) });

export type AdminProduct = z.output<typeof adminProductSchema>;
export type AdminVariant = z.output<typeof adminVariantSchema>;

export function toCard(product: Product, currency: string): z.output<typeof cardSchema> {
  return {
    id: product.id,
    handle: product.handle,
    title: product.title,
    vendor: product.vendor,
    status: product.status,
    tags: product.tags,
    categories: product.categories.map(categoryPath).map((path) => ({ slug: categorySlug(path), path })),
    images: product.images.slice(0, 1),
    currency,
    ...offerOf(discountedVariants(product)),
    updatedAt: product.updatedAt.toISOString(),
  };
}

export function toStorefrontProduct(product: Product, currency: string): z.output<typeof productSchema> {
  const { images, descriptionHtml, options } = product;
  return {
    ...toCard(product, currency),
    images,
    descriptionHtml,
    options,
    variants: discountedVariants(product).map(toVariant),
  };
}

/** With the regular prices, so that what an admin reads and sends back never holds a discount. */
export function toAdminProduct(product: Product, currency: string): AdminProduct {
  return {
    ...toStorefrontProduct(Object.assign({}, product, { percentOff: 0 }), currency),
    variants: product.variants.map(toAdminVariant),
  };
}

export function toAdminVariant(variant: Variant): AdminVariant {
  const { compareAtPrice, stock, allowBackorder } = variant;
  return { ...toVariant(variant), compareAtPrice, stock, allowBackorder };
}

function toVariant(variant: Variant): z.output<typeof variantSchema> {
  const { id, sku, options, price, image } = variant;
  return {
    id,
    sku,
    options,
    price,
    compareAtPrice: formerPrice(variant),
    image,
    available: isAvailable(variant),
  };
}
