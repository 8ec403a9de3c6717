import { v7 as uuid } from 'uuid';
import type { ProductDraft, VariantDraft } from './product-input.schemas.js';
import type { Product, Variant } from './product.entity.js';
import { categoryPath, toHandle } from './slugs.js';

/**
 * The product as a draft would leave it, with its version and time still untouched: it is deeply equal to
 * `before` exactly when the draft changes nothing. Its handle is not yet made unique, and a new
 * product's serial is 0 until it is stored.
 */
export function applyDraft(before: Product | undefined, draft: ProductDraft): Product {
  const unclaimed = new Map(before?.variants.map((variant) => [variant.id, variant]));
  const variants = draft.variants.map((variant, position) => {
    const stored = unclaimed.get(variant.id ?? '');
    if (stored) unclaimed.delete(stored.id);
    return applyVariantDraft(stored, variant, position);
  });
  const categories = draft.categories?.map((category) => categoryPath(category).join(' > '));
  return {
    id: before?.id ?? uuid(),
    serial: before?.serial ?? 0,
    version: before?.version ?? 0,
    updatedAt: before?.updatedAt ?? new Date(),
    percentOff: before?.percentOff ?? 0,
    handle: draft.handle ?? before?.handle ?? toHandle(draft.title),
    title: draft.title,
    descriptionHtml: draft.descriptionHtml ?? before?.descriptionHtml ?? '',
    vendor: givenOr(draft.vendor, before?.vendor) || null,
    status: draft.status ?? before?.status ?? 'active',
    tags: [...new Set(draft.tags ?? before?.tags)],
    categories: [...new Set(categories ?? before?.categories)],
    images: (draft.images ?? before?.images ?? []).map(({ url, alt }) => ({ url, alt: alt || null })),
    options: completeOptions(draft.options ?? survivingOptions(before, variants), variants),
    variants,
  };
}

function applyVariantDraft(before: Variant | undefined, draft: VariantDraft, position: number): Variant {
  return {
    id: before?.id ?? uuid(),
    position,
    sku: givenOr(draft.sku, before?.sku) || null,
    options: { ...(draft.options ?? before?.options) },
    price: draft.price,
    compareAtPrice: givenOr(draft.compareAtPrice, before?.compareAtPrice),
    image: givenOr(draft.image, before?.image),
    stock: givenOr(draft.stock, before?.stock),
    allowBackorder: draft.allowBackorder ?? before?.allowBackorder ?? false,
  };
}

/** Unlike `??`, lets null clear a stored value. */
function givenOr<T>(given: T | null | undefined, stored: T | null | undefined): T | null {
  return given === undefined ? (stored ?? null) : given;
}

/** The stored options without the values whose last variant has gone. */
function survivingOptions(before: Product | undefined, variants: Variant[]): Product['options'] {
  if (!before) return [];
  const [wasUsed, isUsed] = [valuesByOption([], before.variants), valuesByOption([], variants)];
  return before.options.map(({ name, values }) => ({
    name,
    values: values.filter((value) => isUsed.get(name)?.has(value) || !wasUsed.get(name)?.has(value)),
  }));
}

/** The declared options, in their order, and then whatever else the variants use. */
function completeOptions(declared: Product['options'], variants: Variant[]): Product['options'] {
  return [...valuesByOption(declared, variants)].map(([name, values]) => ({ name, values: [...values] }));
}

function valuesByOption(declared: Product['options'], variants: Variant[]): Map<string, Set<string>> {
  const options = new Map<string, Set<string>>();
  const add = (name: string, value: string): void => {
    options.set(name, (options.get(name) ?? new Set<string>()).add(value));
  };
  for (const { name, values } of declared) for (const value of values) add(name, value);
  for (const variant of variants)
    for (const [name, value] of Object.entries(variant.options)) add(name, value);
  return options;
}
