import fc from 'fast-check';
import { expect, test } from 'vitest';
import { startService } from '../support/service.js';
import { create, patch } from './shop.js';

const service = await startService();

const VENDORS = ['Acme', 'Smith, Jones'];
const TAGS = ['new', 'eco', 'a:b'];
const variant = fc.record({
  price: fc.constantFrom(0, 10, 20, 30),
  compareAtPrice: fc.constantFrom(null, 20, 40),
  stock: fc.constantFrom(null, 0, 0, 1),
  sku: fc.constantFrom(null, null, null, 'red'),
});
const fields = {
  title: fc.constantFrom('red mug', 'redwood table', 'blue mug', 'table'),
  vendor: fc.constantFrom(null, ...VENDORS),
  status: fc.constantFrom('active', 'active', 'active', 'active', 'unlisted', 'draft'),
  tags: fc.subarray(TAGS),
  categories: fc.subarray(['home', 'home > kitchen', 'homeware']),
  variants: fc.array(variant, { minLength: 1, maxLength: 2 }),
};
const edit = fc.oneof(...Object.entries(fields).map(([name, value]) => fc.record({ [name]: value as any })));

const sometimes = <T>(value: fc.Arbitrary<T>) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, value);
const query = fc.record({
  vendor: sometimes(fc.subarray(VENDORS, { minLength: 1 })),
  tag: sometimes(fc.subarray(TAGS, { minLength: 1 })),
  category: sometimes(fc.subarray(['home', 'home/kitchen', 'homeware'], { minLength: 1 })),
  minPrice: sometimes(fc.constantFrom(0, 10, 20)),
  maxPrice: sometimes(fc.constantFrom(0, 10, 20)),
  available: sometimes(fc.boolean()),
  onSale: sometimes(fc.boolean()),
  q: sometimes(fc.constantFrom('red', 'mu', 'mug red', 'acm tab')),
  sort: fc.constantFrom(undefined, 'newest', 'relevance', 'price', '-price', 'title'),
  limit: fc.constantFrom(4, 9, 100),
});

function describeProduct(product: any, age: number) {
  const price = Math.min(...product.variants.map((each: any) => each.price));
  return {
    ...product,
    age,
    price,
    available: product.variants.some((each: any) => each.stock !== 0),
    onSale: product.variants.find((each: any) => each.price === price).compareAtPrice > price,
    vendor: product.vendor ? [product.vendor] : [],
    tag: product.tags,
    category: [
      ...new Set(
        product.categories.flatMap((text: string) => [text.split(' > ')[0], text.replace(' > ', '/')]),
      ),
    ],
    words: `${product.title} ${product.vendor ?? ''}`.toLowerCase().split(/\W+/),
  };
}

function relevance(product: any, q: string) {
  if (product.variants.some(({ sku }: any) => sku === q)) return 0;
  if (q.split(' ').every((word) => product.words.includes(word))) return 1;
  return q.split(' ').every((start) => product.words.some((word: string) => word.startsWith(start))) ? 2 : -1;
}

function expectedList(products: any[], filter: any) {
  const byId = (a: any, b: any) => (a.id < b.id ? -1 : 1);
  const orders: Record<string, (a: any, b: any) => number> = {
    newest: (a, b) => b.age - a.age,
    relevance: (a, b) => (filter.q && relevance(a, filter.q) - relevance(b, filter.q)) || b.age - a.age,
    price: (a, b) => a.price - b.price || byId(a, b),
    '-price': (a, b) => b.price - a.price || byId(b, a),
    title: (a, b) => a.title.localeCompare(b.title) || byId(a, b),
  };
  return products
    .map(describeProduct)
    .filter(
      (product) =>
        product.status === 'active' &&
        ['vendor', 'tag', 'category'].every(
          (kind) => filter[kind]?.some((value: string) => product[kind].includes(value)) ?? true,
        ) &&
        ['available', 'onSale'].every((flag) => filter[flag] !== !product[flag]) &&
        product.price >= (filter.minPrice ?? 0) &&
        product.price <= (filter.maxPrice ?? Infinity) &&
        (!filter.q || relevance(product, filter.q) >= 0),
    )
    .sort(orders[filter.sort ?? 'relevance']);
}

function expectedFacets(products: any[], filter: any) {
  const facet = (kind: string) => {
    const values = expectedList(products, { ...filter, [kind]: undefined }).flatMap((each) => each[kind]);
    return [...new Set(values)]
      .map((value) => ({ value, count: values.filter((each) => each === value).length }))
      .sort((a, b) => b.count - a.count || (a.value < b.value ? -1 : 1));
  };
  const byPrice = expectedList(products, {
    ...filter,
    minPrice: undefined,
    maxPrice: undefined,
    sort: 'price',
  });
  return {
    total: expectedList(products, filter).length,
    vendors: facet('vendor'),
    tags: facet('tag'),
    categories: facet('category'),
    price: { min: byPrice[0]?.price ?? null, max: byPrice.at(-1)?.price ?? null },
  };
}

async function expectAnswers(products: any[], filter: object) {
  const search = new URLSearchParams(
    Object.entries(filter).flatMap(([name, value]) =>
      [value ?? []].flat().map((each) => [name, `${each}`] as [string, string]),
    ),
  ).toString();
  const cards = [];
  for (let cursor = ''; cursor !== null;) {
    const { body } = await service.request('GET', `/v1/products?${search}&cursor=${cursor}`);
    cards.push(...body.items.map((card: any) => [card.id, card.title, card.minPrice, card.available]));
    cursor = body.nextCursor;
  }
  expect(cards, `?${search}`).toEqual(
    expectedList(products, filter).map((each) => [each.id, each.title, each.price, each.available]),
  );
  expect((await service.request('GET', `/v1/facets?${search}`)).body, `?${search}`).toEqual(
    expectedFacets(products, filter),
  );
}

const products: any[] = [];
for (const product of fc.sample(fc.record(fields), { seed: 7, numRuns: 40 })) {
  products.push({ ...product, id: (await create(service, product)).id });
}

test('every filter, sort and page agrees with a plain model, and so do the facets', async () => {
  await fc.assert(
    fc.asyncProperty(query, (filter) => expectAnswers(products, filter)),
    { seed: 7, numRuns: 120 },
  );
});

test('cached lists and facets agree with the model after every edit', async () => {
  const filters = [
    { sort: 'price' },
    { sort: 'title', vendor: ['Acme'] },
    { tag: ['eco'] },
    { category: ['home'], tag: ['new'] },
    { available: true },
    { onSale: true, category: ['homeware'] },
    { minPrice: 10, vendor: VENDORS },
    { q: 'red' },
  ].map((filter) => ({ ...filter, limit: 100 }));
  for (const [index, change] of fc.sample(fc.tuple(fc.nat(39), edit), { seed: 7, numRuns: 40 })) {
    await patch(service, products[index].id, change);
    Object.assign(products[index], change);
    await Promise.all(filters.map((filter) => expectAnswers(products, filter)));
    const flatten = ({ slug, count, children }: any) => [
      { value: slug, count },
      ...children.flatMap(flatten),
    ];
    const tree = (await service.request('GET', '/v1/categories')).body.items.flatMap(flatten);
    expect(new Set(tree)).toEqual(new Set(expectedFacets(products, {}).categories));
  }
  expect(products.filter(({ status }) => status === 'active').length).toBeGreaterThan(15);
});
