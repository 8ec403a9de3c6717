import { expect, test } from 'vitest';
import { read } from './read.js';

test.each([
  [
    'old',
    'Handle,Title,Body (HTML),Type,Tags,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Price / Canada,Variant Price,Variant Compare At Price,Image Src,Image Position',
  ],
  [
    'new',
    'URL handle,Title,Description,Type,Tags,Option1 name,Option1 value,SKU,Inventory tracker,Inventory quantity,Continue selling when out of stock,Price / Canada,Price,Compare-at price,Product image URL,Image position',
  ],
])("the %s headers gather a handle's rows, wherever they are", (_, header) => {
  const { products, rejectedLines } = read([
    header,
    `כובע,Cap,<p>Wool</p>,Hats,"warm, wool",Size,S,'0071,shopify,-1,CONTINUE,99,20,25,b.jpg,2`,
    'pin,Pin,,,,Title,Default Title,,,4,deny,99,0,,,',
    'כובע,,,,,,M,,shopify,,deny,99,21.50,,,',
    'כובע,,,,,,,,,,,,,,a.jpg,1',
  ]);
  expect(rejectedLines).toEqual([]);
  expect(products[0]).toEqual({
    line: 2,
    hasRejectedRows: false,
    identity: { kind: 'handle', value: 'כובע' },
    handle: 'כובע',
    title: 'Cap',
    descriptionHtml: '<p>Wool</p>',
    categories: ['Hats'],
    tags: ['warm', 'wool'],
    images: [
      { url: 'a.jpg', alt: null },
      { url: 'b.jpg', alt: null },
    ],
    variants: [
      {
        options: { Size: 'S' },
        sku: '0071',
        stock: -1,
        allowBackorder: true,
        price: 2000,
        compareAtPrice: 2500,
      },
      {
        options: { Size: 'M' },
        sku: null,
        stock: 0,
        allowBackorder: false,
        price: 2150,
        compareAtPrice: null,
      },
    ],
  });
  expect(products[1].variants).toEqual([
    { options: {}, sku: null, stock: null, allowBackorder: false, price: 0, compareAtPrice: null },
  ]);
});

test('a product is on the storefront only if it is both active and published', () => {
  const rows = ['TRUE,Active', 'false,active', 'true,draft', 'false,archived', ',active', ',', 'true,later'];
  const file = ['Handle,Title,Variant Price,Published,Status', ...rows.map((row, n) => `h${n},Cap,5,${row}`)];
  expect(read(file)).toMatchObject({
    statuses: ['active', 'draft', 'draft', 'archived', 'active', undefined],
    rejectedLines: [8],
  });
});

test('a bad variant costs only its row, and rows with no product are listed', () => {
  const result = read([
    'Handle,Title,Option1 Name,Option1 Value,Variant Price',
    'cap,,,L,7',
    'cap,Cap,Size,S,soon',
    'cap,,,M,6',
    'lost,,,S,5',
    'bare,Bare,,,',
  ]);
  expect(result).toMatchObject({ titles: ['Cap'], prices: [700, 600], rejectedLines: [3, 5, 6] });
});

test('an option named Title keeps real values', () => {
  const { variants } = read([
    'Handle,Title,Option1 Name,Option1 Value,Variant Price',
    'cap,Cap,Title,Cap,5',
    'map,Map,Title,Folded,5',
  ]);
  expect(variants.map(({ options }) => options)).toEqual([{}, { Title: 'Folded' }]);
});

test('a variant is free only if its price says 0: an empty one is listed', () => {
  const header = 'Handle,Title,Option1 Name,Option1 Value,Variant Price';
  const { products, prices, rejectedLines, reasons } = read([
    header,
    'tee,Tee,Size,S,0',
    'tee,,,M,',
    'cap,Cap,Title,Default Title,',
  ]);
  expect(prices).toEqual([0]);
  expect(products).toMatchObject([{ title: 'Tee', hasRejectedRows: true }]);
  expect(rejectedLines).toEqual([3, 4]);
  expect(new Set(reasons)).toEqual(new Set(['The variant has no price. Write 0 if it is free.']));
});
