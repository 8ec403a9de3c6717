import { expect, test } from 'vitest';
import { read } from './read.js';

test('a missing column is undefined, and an empty cell is null or empty', () => {
  expect(read(['name,price', 'Cup,3']).products).toEqual([
    {
      line: 2,
      hasRejectedRows: false,
      identity: { kind: 'title', value: '1:Cup' },
      title: 'Cup',
      variants: [{ options: {}, price: 300 }],
    },
  ]);
  const header = 'name,price,sku,stock,compare at price,brand,tags,category,image,description';
  expect(read([header, 'Cup,3,,,,,,,,']).products[0]).toMatchObject({
    vendor: null,
    tags: [],
    categories: [],
    images: [],
    descriptionHtml: '',
    variants: [{ sku: null, stock: null, compareAtPrice: null }],
  });
});

test('identity is the first unique key, else the position among equal titles', () => {
  const { products } = read([
    'slug,id,sku,url,name,price',
    'cup,1,A,,Cup,3',
    ',7.0,A,,Jug,3',
    ',1,B,,Pan,3',
    ',,A,https://shop.example/pot,Pot,3',
    ',,,,Mug,unknown',
    ',,A,,Mug,3',
  ]);
  expect(products.map(({ identity }) => `${identity.kind} ${identity.value}`)).toEqual([
    'handle cup',
    'id 7',
    'sku B',
    'url https://shop.example/pot',
    'title 2:Mug',
  ]);
});

test('drafts stay drafts, and an unknown status publishes nothing', () => {
  const rows = ['Active,yes', 'DRAFT,yes', 'active,no', 'active,', 'hidden,1', 'soon,1', 'active,maybe'];
  expect(read(['name,price,status,published', ...rows.map((row) => `Cup,3,${row}`)])).toMatchObject({
    statuses: ['active', 'draft', 'draft', 'draft', 'unlisted'],
    rejectedLines: [7, 8],
  });
});

test('plain text is escaped, a bar splits a category, and an image in url is the image', () => {
  const file = [
    'Nombre,Precio,category,url,description',
    'Taza,3,a|b,https://shop.example/t.jpg,"1 < 2 & <small>\nok"',
  ];
  expect(read(file).products[0]).toMatchObject({
    categories: ['a > b'],
    images: [{ url: 'https://shop.example/t.jpg' }],
    descriptionHtml: '1 &lt; 2 &amp; &lt;small&gt;<br>ok',
  });
});

test('stock is a whole number or the row is refused', () => {
  const rows = ['-2', '1,200', '4.0', '1.200', '1,000', '2.5', 'lots'].map((stock) => `Cup;3;${stock}`);
  const { variants, rejectedLines } = read(['name;price;stock', ...rows]);
  expect(variants.map(({ stock }) => stock)).toEqual([-2, 1200, 4]);
  expect(rejectedLines).toEqual([5, 6, 7, 8]);
});

test('a JSON array gives lines, exact ids and category paths, and lists its bad items', () => {
  const result = read([
    '[',
    '  {"id": 12345678901234567890, "name": "Cup \\"7\\" ]",',
    '   "price": 3, "categories": ["Home", "Cups"], "images": [{"src": "https://shop.example/c"}]},',
    '  {"name": "Jug", "price": NaN},',
    '  17,',
    '  {"Title": "Pan", "Price": "4,50 €"},',
    ']',
  ]);
  expect(result.products).toMatchObject([
    {
      line: 2,
      identity: { value: '12345678901234567890' },
      title: 'Cup "7" ]',
      categories: ['Home > Cups'],
      images: [{ url: 'https://shop.example/c' }],
    },
    { line: 6, title: 'Pan', variants: [{ price: 450 }] },
  ]);
  expect(result.rejectedLines).toEqual([4, 5]);
});

test('a JSON array that is cut off or followed by more fails as a whole', () => {
  expect(() => read('[{"name":"Cup","price":3},\n{"name":"Ju')).toThrow(/never closed.*line 2/);
  expect(() => read('[{"name":"Cup","price":3}]\n[]')).toThrow('goes on');
});

test('JSON Lines skips blank lines, lists broken ones and takes a map', () => {
  const file = ['{"vare":"Kopp","price":3}', '', '{"vare":"Fat', '{"vare":"Mugge","price":4}'];
  expect(read(file, { map: { title: 'vare' } })).toMatchObject({
    titles: ['Kopp', 'Mugge'],
    rejectedLines: [3],
  });
  expect(() => read(file)).toThrow('map.title=');
  expect(() => read(file, { map: { title: 'navn' } })).toThrow('"navn", which is no column');
});

test('progress is the share of the file that has been read', () => {
  const { entries } = read(['name,price', 'Teacup,3.5', 'Teapot,9.5', 'Saucer,2.5']);
  expect(entries.map(({ progress }) => progress)).toEqual([0.25, 0.5, 0.75]);
});

test('a hand-made file with a regular price keeps its drafts, and its price if it has one', () => {
  expect(read(['Product,Regular price,Active', 'Cup,3,no']).statuses).toEqual(['draft']);
  expect(read(['Nombre,Precio normal,Precio', 'Taza,5,3']).prices).toEqual([300]);
});

test('an array in a wrapper is read like a bare one', () => {
  const file = [
    '{"name": "Café", "meta": {"pages": [1]}, "items":',
    '[{"name":"Cup","price":3},',
    '{"name":"Jug"}',
    '], "total": 2}',
  ];
  expect(read(file)).toMatchObject({ titles: ['Cup'], rejectedLines: [3] });
  expect(read('{"brands":[{"name":"Acme"}],"products":[{"name":"Cup","price":3}]}').titles).toEqual(['Cup']);
  expect(() => read('{"new":[{}],"old":[{}]}')).toThrow('several lists');
  expect(() => read('{"products":[\n{"name":"Cup","price":3}\n')).toThrow('never closed');
});

test('a lone product is not taken for a wrapper', () => {
  expect(read('{"name":"Set","price":5,"parts":[{"name":"Cup","price":3}]}').titles).toEqual(['Set']);
  expect(() => read('{"name":"Tee","variants":[{"name":"S","price":3}]}')).toThrow('map.price');
});
