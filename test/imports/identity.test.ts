import fc from 'fast-check';
import { beforeEach, expect, test } from 'vitest';
import { startService } from '../support/service.js';
import { csv, imported, productsOf, rowCount } from '../support/imports.js';

const service = await startService();
const load = (file: string, query = '') => imported(service, file, query);
const emptyShop = () =>
  service.sql('TRUNCATE products, listings, listing_terms, term_counts, handle_counters CASCADE');
const summary = async () =>
  (await productsOf(service)).map(({ title, minPrice }) => `${title} ${minPrice / 100}`);

const SHOPIFY = 'Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Price';
const bySku = (...rows: string[]) => csv('sku,title,price', ...rows);
const byId = (...rows: string[]) => csv('id,sku,title,price', ...rows);
const byUrl = (...rows: string[]) => csv('id,url,title,price', ...rows);
const byHandle = (...rows: string[]) => csv('handle,id,title,price', ...rows);

beforeEach(emptyShop);

test('importing a file again rewrites nothing', async () => {
  const file = byId('1,A,Cup,1', ',B,Cup,2', ',,Cup,3', ',,Cup,4', ',C,Pot,5', ',C,Pot,6');
  await load(file);
  const before = await productsOf(service);
  expect(await load(file)).toMatchObject({ products: 6, variants: 6, created: 0, updated: 0 });
  expect(await productsOf(service)).toEqual(before);
});

test.each(['handle', 'id', 'sku', 'url'])('a renamed product is found by its %s', async (column) => {
  await load(csv(`${column},title,price`, 'a,Cup,1', 'b,Pot,2'));
  const [cup] = await productsOf(service);
  expect(await load(csv(`${column},title,price`, 'b,Pot,2', 'a,Mug,1'))).toMatchObject({
    created: 0,
    updated: 1,
  });
  expect((await productsOf(service))[0]).toMatchObject({ id: cup.id, handle: cup.handle, title: 'Mug' });
});

test.each([
  ['a SKU becomes repeated', [bySku('A,Cup,1'), bySku('A,Pot,2', 'A,Cup,3')], ['Cup 3', 'Pot 2']],
  ['a SKU becomes unique', [bySku('A,Cup,1', 'A,Pot,2'), bySku('A,Pot,3')], ['Cup 1', 'Pot 3']],
  [
    'a SKU is unique, repeated and unique again',
    [bySku('A,Cup,1'), bySku('A,Cup,1', 'A,Pot,2'), bySku('A,Pot,3')],
    ['Cup 1', 'Pot 3'],
  ],
  ['a title becomes repeated', [bySku(',Cup,1'), bySku(',Cup,2', ',Cup,3')], ['Cup 2', 'Cup 3']],
  [
    'the first of two equal titles leaves',
    [bySku('A,Cup,1', 'A,Pot,2', 'B,Cup,3', 'B,Jug,4'), bySku('B,Cup,5', 'B,Jug,4')],
    ['Cup 1', 'Pot 2', 'Cup 5', 'Jug 4'],
  ],
  ['an id becomes repeated', [byUrl('1,a,Cup,1'), byUrl('1,b,Cup,2', '1,a,Cup,3')], ['Cup 3', 'Cup 2']],
  ['an id becomes unique', [byUrl('1,a,Cup,1', '1,b,Cup,2'), byUrl('1,b,Cup,3')], ['Cup 1', 'Cup 3']],
  ['only its URL stays', [byUrl('1,a,Cup,1'), byUrl(',a,Mug,2')], ['Mug 2']],
  ['handles are added', [byId('1,,Cup,1'), byHandle('cup,1,Cup,2')], ['Cup 2']],
  [
    'a handle becomes repeated',
    [byHandle('c,1,Cup,1'), byHandle('c,2,Pot,2', 'c,1,Cup,3')],
    ['Cup 3', 'Pot 2'],
  ],
  ['another id has the same URL and title', [byUrl('1,a,Cup,1'), byUrl('2,a,Cup,2')], ['Cup 1', 'Cup 2']],
  ['SKUs are added', [csv('title,price', 'Cup,1'), bySku('A,Cup,2')], ['Cup 2']],
  ['SKUs are left out', [bySku('A,Cup,1'), csv('title,price', 'Cup,2')], ['Cup 2']],
  ['ids are left out, then come back', [byId('1,A,Cup,1'), bySku('A,Cup,2'), byId('1,A,Mug,3')], ['Mug 3']],
  ['another SKU has the same title', [bySku('A,Cup,1'), bySku('B,Cup,2')], ['Cup 1', 'Cup 2']],
  ['another id has the same SKU and title', [byId('1,A,Cup,1'), byId('2,A,Cup,2')], ['Cup 1', 'Cup 2']],
  [
    'a namesake comes before the exact match',
    [bySku('A,Cup,1'), bySku(',Cup,2', 'A,Cup,3')],
    ['Cup 3', 'Cup 2'],
  ],
])('each product keeps its place when %s', async (_name, files, expected) => {
  for (const file of files) await load(file);
  expect(await summary()).toEqual(expected);
  expect(await load(files.at(-1)!)).toMatchObject({ status: 'succeeded', created: 0, updated: 0 });
});

test('any parts of a catalog, in any order, leave one product for each row ever sent', async () => {
  const catalog = ['A', 'B', 'C'].flatMap((sku) => ['Cup', 'Pot'].map((title) => `${sku},${title}`));
  const parts = fc.array(fc.shuffledSubarray(catalog, { minLength: 1 }), { minLength: 3, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(parts, async (files) => {
      await emptyShop();
      const model = new Map<string, number>();
      for (const [round, rows] of files.entries()) {
        await load(bySku(...rows.map((row) => `${row},${round + 1}`)));
        const skuOf = (row: string) => row.split(',')[0];
        for (const row of rows) {
          // A SKU that is unique in this file, and new under this title, renames its namesake if it has one.
          const alone = (among: string[]) =>
            among.filter((other) => skuOf(other) === skuOf(row)).length === 1;
          const renamed = [...model.keys()].find((other) => skuOf(other) === skuOf(row));
          if (alone(rows) && renamed && !model.has(row)) model.delete(renamed);
          model.set(row, (round + 1) * 100);
        }
      }
      const stored = await productsOf(service);
      expect(
        stored.map(({ variants, title, minPrice }) => `${variants[0].sku},${title},${minPrice}`).sort(),
      ).toEqual([...model].map(String).sort());
    }),
    { seed: 7, numRuns: 6, endOnFailure: true },
  );
});

test("without a source, a second supplier's ids cannot overwrite the first one's products", async () => {
  await load(byId('1,A,Cup,1', '2,B,Pot,2', '3,C,Jug,3'));
  expect(await load(byId('1,X,Tyre,9', '2,B,Teapot,2', '3,Z,Jug,3'))).toMatchObject({
    products: 2,
    updated: 2,
    rejected: [{ line: 2, reason: expect.stringContaining('source') }],
  });
  expect(await load(byId('1,X,Tyre,9'), 'source=garage')).toMatchObject({ created: 1 });
  expect(await load(byId('1,Y,Wheel,8'), 'source=garage')).toMatchObject({ updated: 1 });
  expect(await summary()).toEqual(['Cup 1', 'Teapot 2', 'Jug 3', 'Wheel 8']);
});

test('the same holds for suppliers without SKUs', async () => {
  await load(byId('1,,Cup,1', '2,,Pot,2', '3,,Jug,3'));
  expect(await load(byId('1,,Tyre,9'))).toMatchObject({
    rejected: [{ line: 2, reason: expect.stringContaining('source') }],
  });
  expect(await load(byId('1,,Tyre,9', '2,,Wheel,8', '3,,Jug,3'))).toMatchObject({
    updated: 0,
    rejectedTotal: 2,
  });
  expect(await load(byId('1,,Tyre,9', '2,,Wheel,8'))).toMatchObject({ products: 0, rejectedTotal: 2 });
  expect(await summary()).toEqual(['Cup 1', 'Pot 2', 'Jug 3']);
});

test('two sources with one handle keep a product each', async () => {
  const files = {
    'source=north': 'cup,North Cup,,,,1',
    'source=south': 'cup,South Cup,,,,2',
    '': 'cup,Cup,,,,3',
  };
  for (const created of [1, 0]) {
    for (const [query, row] of Object.entries(files)) {
      expect(await load(csv(SHOPIFY, row), query)).toMatchObject({ products: 1, created, updated: 0 });
    }
  }
  expect((await productsOf(service)).map(({ handle }) => handle)).toEqual(['cup', 'cup-2', 'cup-3']);
});

test("a handle updates the shop's own product, unless the file is a supplier's", async () => {
  await service.admin('POST', '/v1/admin/products', { body: { title: 'Cup', variants: [{ price: 100 }] } });
  expect(await load(csv(SHOPIFY, 'cup,Their Cup,,,,3'), 'source=north')).toMatchObject({ created: 1 });
  expect(await load(csv(SHOPIFY, 'cup,Our Cup,,,,2'))).toMatchObject({ created: 0, updated: 1 });
  expect(await summary()).toEqual(['Our Cup 2', 'Their Cup 3']);
});

test('a deleted product is forgotten, and the next import brings it back', async () => {
  await load(bySku('A,Cup,1'));
  const [cup] = await productsOf(service);
  await service.admin('DELETE', `/v1/admin/products/${cup.id}`);
  expect(await rowCount(service, 'import_identities')).toBe(0);
  expect(await load(bySku('A,Cup,1'))).toMatchObject({ created: 1 });
});

test('a column that the file lacks leaves stored values alone, and an empty cell clears them', async () => {
  await load(csv('sku,title,price,brand,tags,stock,status', 'A,Cup,1,Acme,blue,7,draft'));
  await load(bySku('A,Cup,2'));
  expect(await productsOf(service)).toMatchObject([
    { vendor: 'Acme', tags: ['blue'], status: 'draft', variants: [{ price: 200, stock: 7 }] },
  ]);
  await load(csv('sku,title,price,brand,tags', 'A,Cup,2,,'));
  expect(await productsOf(service)).toMatchObject([{ vendor: null, tags: [] }]);
});

test('variants keep their ids by SKU, by options or by position', async () => {
  await load(csv(SHOPIFY, 'tee,Tee,Size,S,T-S,1', 'tee,,,M,T-M,2', 'tee,,,L,,3', 'tee,,,XL,T-XL,4'));
  const ids = async () => (await productsOf(service))[0].variants.map(({ id }: { id: string }) => id);
  const [small, medium, large, extraLarge] = await ids();

  await load(
    csv(SHOPIFY, 'tee,Tee,Size,M,NEW-M,2', 'tee,,,Small,T-S,1', 'tee,,,Large,,3', 'tee,,,XS,T-XS,4'),
  );
  expect(await ids()).toEqual([medium, small, large, expect.not.stringMatching(extraLarge)]);
});

test('a rejected row leaves its stored variant alone', async () => {
  await load(csv(SHOPIFY, 'tee,Tee,Size,S,T-S,1', 'tee,,,M,T-M,2'));
  const before = await productsOf(service);
  const report = await load(csv(SHOPIFY, 'tee,Tee,Size,S,T-S,1', 'tee,,,M,T-M,ask'));
  expect(report).toMatchObject({ updated: 0, rejectedTotal: 1 });
  const unreadable = await load(csv(SHOPIFY, 'tee,Tee,Size,S,T-S,1', 'tee,,,M,T-M,2,50'));
  expect(unreadable).toMatchObject({ updated: 0, rejectedTotal: 1 });
  expect(await productsOf(service)).toEqual(before);
});

test("a variant that the file drops is deleted, even just after another product's bad row", async () => {
  await load(csv(SHOPIFY, 'tee,Tee,Size,S,T-S,1', 'tee,,,M,T-M,2'));
  await load(csv(SHOPIFY, 'cap,Cap,,,,ask', 'tee,Tee,Size,M,T-M,2'));
  expect(await productsOf(service)).toMatchObject([{ variants: [{ sku: 'T-M' }] }]);
});

test('a price list without options cannot flatten a product', async () => {
  await load(csv(SHOPIFY, 'tee,Tee,Size,S,T-S,1', 'tee,,,M,T-M,2'));
  expect(await load(csv('handle,title,price', 'tee,Tee,5'))).toMatchObject({ products: 0, rejectedTotal: 1 });
  await load(csv('handle,title,sku,price', 'tee,Tee,T-M,5'));
  expect((await productsOf(service))[0].variants).toMatchObject([
    { options: { Size: 'S' }, price: 100 },
    { options: { Size: 'M' }, price: 500 },
  ]);
});

test('with no stock column, "in stock" undoes "out of stock" and leaves a count alone', async () => {
  const header = 'SKU,Name,Regular price,In stock?';
  await load(csv(`${header},Stock`, 'A,Cup,1,0,', 'B,Pot,1,1,7', 'C,Jug,1,backorder,'));
  await load(csv(header, 'A,Cup,1,1', 'B,Pot,1,1', 'C,Jug,1,0'));
  expect(await productsOf(service)).toMatchObject([
    { available: true, variants: [{ stock: null }] },
    { available: true, variants: [{ stock: 7 }] },
    { available: false },
  ]);
});
