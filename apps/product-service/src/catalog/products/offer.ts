import type { Variant } from './product.entity.js';

/** What a product's variants add up to for a shopper. */
export interface Offer {
  minPrice: number;
  maxPrice: number;
  compareAtPrice: number | null;
  available: boolean;
}

export function isAvailable(variant: Variant): boolean {
  return variant.stock === null || variant.stock > 0 || variant.allowBackorder;
}

/** The former price, when it really is above the price. */
export function formerPrice({ price, compareAtPrice }: Variant): number | null {
  return compareAtPrice !== null && compareAtPrice > price ? compareAtPrice : null;
}

export function offerOf(variants: Variant[]): Offer {
  const cheapest = variants.reduce((best, variant) => (variant.price < best.price ? variant : best));
  return {
    minPrice: cheapest.price,
    maxPrice: Math.max(...variants.map((variant) => variant.price)),
    compareAtPrice: formerPrice(cheapest),
    available: variants.some(isAvailable),
  };
}
