import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CatalogFileError } from '../../../apps/product-service/src/imports/formats/parsed-product.js';
import { read } from './read.js';

test('500 accented names saved with a byte order mark keep their names and prices', () => {
  const titles = Array.from({ length: 500 }, (_, n) => `Crème brûlée añeja ${n}`);
  const rows = titles.map((title, n) => `${title},${n}.99\r\n`);
  const result = read(`\uFEFF"name",price\r\n${rows.join('')}`);
  expect(result.titles).toEqual(titles);
  expect(result.prices).toEqual(titles.map((_, n) => n * 100 + 99));
  expect(result.rejectedLines).toEqual([]);
});

test.each([
  ['semicolons', 'name;price\nMug, big;4,50\n'],
  ['tabs', 'name\tprice\nMug, big\t4.50'],
  ['CR line ends', 'name,price\r"Mug, big",4.50\r'],
  ['a title and empty rows', 'Spring list\n\n,\nNAME,Price (USD)\n,\n"Mug, big",4.50\n \n'],
  ['a sep line', 'sep=;\nname;price\nMug, big;4.50\n'],
  ['padding', ' price , name \n 4.50 , "Mug, big" \n'],
])('a file with %s reads like a clean one', (_, file) => {
  expect(read(file)).toMatchObject({ titles: ['Mug, big'], prices: [450], rejectedLines: [] });
});

test.each([
  ['an unclosed quote', '"Bowl,2', 'quote'],
  ['a stray quote', '"Big" bowl,2', 'quote'],
  ['quotes around the whole row', '"Bowl,2"', 'whole row'],
  ['an unquoted decimal comma', 'Bowl,2,50', 'the row has 3'],
  ['no title', ',2', 'no title'],
  ['a NUL', 'Bo\0wl,2', 'NUL'],
  ['a total', 'Total,2', 'total'],
  ['over 5 MB', `${'a'.repeat(5_000_000)},2`, '5 MB'],
])('a row with %s is listed and costs no other row', (_, row, cause) => {
  expect(read(['name,price', '"Tall\r\nmug",1', row, 'Cup,3', '"Jug\nlid",4'])).toMatchObject({
    titles: ['Tall\nmug', 'Cup', 'Jug\nlid'],
    rejectedLines: [4],
    reasons: [expect.stringContaining(cause)],
  });
});

test('two stray quotes do not swallow the rows between them', () => {
  const result = read(['name,price', '"Bowl,2', 'Cup,3', 'Pan 12",4']);
  expect(result).toMatchObject({ titles: ['Cup', 'Pan 12"'], rejectedLines: [2] });
});

test('thousands of rows that each leave a quote open are each listed', () => {
  const result = read(['name,price', 'Cup,3', ...Array(20_000).fill('a","b')]);
  expect(result.rejectedLines).toHaveLength(20_000);
});

test('a file cut off in the middle of a row does not import half a price', () => {
  expect(read('name,price,sku\nCup,3,C\nSofa,12')).toMatchObject({ prices: [300], rejectedLines: [3] });
});

test('text that is not UTF-8 fails with the fix, while a real U+FFFD imports', () => {
  expect(() => read(Buffer.from('name,price\nCafé,3\n', 'latin1'))).toThrow(/not UTF-8.*Save it/);
  expect(read(['name,price', 'Caf\uFFFD,3']).titles).toEqual(['Caf\uFFFD']);
});

test('an unknown header says how to map it, and the map then works', () => {
  const file = ['Vare,Pris', 'Kopp,3'];
  expect(() => read(file)).toThrow(/"Vare", "Pris".*map\.title=.*map\.price=/);
  expect(read(file, { map: { title: 'Vare', price: 'pris' } }).titles).toEqual(['Kopp']);
});

test.each([
  ['', {}, 'empty'],
  ['name,price\n', {}, 'no products'],
  ['name,price\nCup,free\n', {}, 'Line 2: The price "free"'],
  ['name,price,Price\nCup,3,4\n', {}, 'Two columns'],
  ['name,price\nCup,3\n', { vendor: 'Maker' }, 'map.vendor names "Maker"'],
  ['name,price\nCup,3\n', { colour: 'name' }, '"colour", which is no field'],
])('%j with the map %j fails as a whole', (file, map, cause) => {
  expect(() => read(file, { map })).toThrow(cause);
});

test('any well-quoted titles come back unchanged, each with its line', () => {
  const unit = fc.constantFrom('a', 'é', '"', ',', ' ', '\n', ';', '😀');
  const titles = fc.array(
    fc.string({ unit }).map((text) => `a${text}a`),
    { minLength: 1 },
  );
  const property = fc.property(titles, (all) => {
    let line = 2;
    const expected = all.map((title) => {
      const product = { title, line };
      line += title.split('\n').length;
      return product;
    });
    const rows = all.map((title) => `"${title.replaceAll('"', '""')}",1`);
    expect(read(['name,price', ...rows]).products).toMatchObject(expected);
  });
  fc.assert(property, { seed: 2, numRuns: 500 });
});

test('any bytes give products or a CatalogFileError, and nothing else', () => {
  const start = fc.constantFrom(
    '',
    'name,price,stock,status\nCup,3,,\n',
    '[{"name":"Cup","price":3},',
    '{"name":"Cup","price":3}\n',
    'Handle,Title,Option1 Value,Variant Price\na,Cup,S,3\n',
    'Type,SKU,Name,Parent,Regular price,Sale price,Date sale price ends\nvariable,a,Cup\n',
  );
  const unit = fc.constantFrom(
    ...'"",,,\n\n\r\0\\{}[]:;.-a19é '.split(''),
    'variation,,,a,',
    '{"name":',
    ',"price":',
    ',"images":',
    'null',
    '1e99',
    '"\\ud800"',
    '"__proto__"',
  );
  const text = fc
    .tuple(start, fc.string({ unit, maxLength: 40, size: 'max' }))
    .map((parts) => parts.join(''));
  const property = fc.property(
    fc.oneof({ arbitrary: text, weight: 9 }, { arbitrary: fc.uint8Array(), weight: 1 }),
    (file) => {
      try {
        return read(file).prices.every((price) => Number.isSafeInteger(price) && price >= 0);
      } catch (error) {
        return error instanceof CatalogFileError;
      }
    },
  );
  expect(fc.check(property, { seed: 3, numRuns: 4000 }).counterexample).toBeNull();
});
