import type { Product, Variant } from './product.entity.js';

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

/** The variants at the prices that shoppers pay. A discount rounds down, but makes nothing free. */
export function discountedVariants({ variants, percentOff }: Product): Variant[] {
  if (percentOff === 0) return variants;
  return variants.map((variant) => {
    // Exact: a hundred times the highest price is still a safe integer.
    const price = Math.max(1, Math.floor((variant.price * (100 - percentOff)) / 100));
    if (price >= variant.price) return variant;
    return Object.assign({}, variant, { price, compareAtPrice: variant.price });
  });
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
