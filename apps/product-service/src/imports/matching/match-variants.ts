import { PRODUCT_LIMITS, type VariantDraft } from '../../catalog/products/product-input.schemas.js';
import type { Variant } from '../../catalog/products/product.entity.js';
import type { ParsedVariant } from '../formats/parsed-product.js';

export type IncomingVariant = VariantDraft & Pick<ParsedVariant, 'backInStock'>;

/** A way to recognise a variant: two with the same key are taken to be one. */
type KeyOf = (variant: VariantDraft | Variant, position: number) => string | undefined;

const bySku: KeyOf = ({ sku }) => sku || undefined;
const byOptions: KeyOf = ({ options = {} }) =>
  JSON.stringify(Object.entries(options).sort(([a], [b]) => (a < b ? -1 : 1)));
const bySkuAndOptions: KeyOf = (variant, position) => `${byOptions(variant, position)}${variant.sku ?? ''}`;
const byPosition: KeyOf = (_variant, position) => String(position);

/**
 * The variants that a stored product is to have, with the ids of those it has, or the reason why that cannot be
 * told. A stored variant is dropped only by a file that describes the whole product without it.
 */
export function matchVariants(
  incoming: IncomingVariant[],
  stored: Variant[],
  hasRejectedRows: boolean,
): VariantDraft[] | { reason: string } {
  if (stored.some(hasOptions) && !incoming.some(hasOptions)) {
    // A price list: it says nothing of options, and nothing of the variants that it leaves out.
    const bare = incoming.map((variant) => ({ ...variant, options: undefined }));
    const variants = withIds(bare, stored, bare.length === stored.length ? [bySku, byPosition] : [bySku]);
    if (variants.every(({ id }) => id)) return laidOver(stored, variants);
    return {
      reason:
        "The stored product has options and this row has none. Add the option columns, or the variant's SKU.",
    };
  }
  const ways = [bySkuAndOptions, bySku, byOptions];
  if (!hasRejectedRows) return withIds(incoming, stored, [...ways, byPosition]);
  const variants = laidOver(stored, withIds(incoming, stored, ways));
  if (variants.length <= PRODUCT_LIMITS.variants) return variants;
  return {
    reason: `The product would have more than ${PRODUCT_LIMITS.variants} variants. Mend its rejected rows.`,
  };
}

function hasOptions({ options = {} }: VariantDraft | Variant): boolean {
  return Object.keys(options).length > 0;
}

/** Gives each variant the id of the stored one that it is, trying each way to recognise it in turn. */
function withIds(incoming: IncomingVariant[], stored: Variant[], ways: KeyOf[]): VariantDraft[] {
  const variants = incoming.map((variant) => ({ ...variant }));
  const unclaimed = new Set(stored);
  for (const keyOf of ways) {
    const candidates = groupLastFirst([...unclaimed], keyOf);
    for (const [position, variant] of variants.entries()) {
      const match = variant.id ? undefined : candidates.get(keyOf(variant, position))?.pop();
      // Another SKU in the same place is another article, and must not inherit the old one's stock.
      if (!match || (keyOf === byPosition && match.sku && variant.sku)) continue;
      variant.id = match.id;
      const isSoldOut = (match.stock ?? 1) <= 0 && !(variant.allowBackorder ?? match.allowBackorder);
      if (variant.backInStock && isSoldOut) variant.stock = null;
      unclaimed.delete(match);
    }
  }
  return variants;
}

/** The variants that have a key, by that key, such that `pop` gives the earliest. */
function groupLastFirst(variants: Variant[], keyOf: KeyOf): Map<string | undefined, Variant[]> {
  const groups = new Map<string | undefined, Variant[]>();
  for (const variant of variants.toReversed()) {
    const key = keyOf(variant, variant.position);
    if (key === undefined) continue;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)!.push(variant);
  }
  return groups;
}

/** Every stored variant in its place, changed where the file has it, and then the new ones. */
function laidOver(stored: Variant[], variants: VariantDraft[]): VariantDraft[] {
  const byId = new Map(variants.map((variant) => [variant.id, variant]));
  return [
    ...stored.map(({ id, price }) => byId.get(id) ?? { id, price }),
    ...variants.filter(({ id }) => !id),
  ];
}
