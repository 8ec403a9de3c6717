import { expect, test } from 'vitest';
import { read } from './read.js';

test('a catalog may have 5,000 columns', () => {
  const file = (columns: number) => [`title,price${',x'.repeat(columns - 2)}`, 'Mug,1'];
  expect(read(file(5000)).titles).toEqual(['Mug']);
  expect(() => read(file(5001))).toThrow('5,000 columns');
});

test('a row may have 5 MB', () => {
  const csv = (bytes: number) => read(['title,price,x', 'Mug,1,'.padEnd(bytes, 'x'), 'Jug,1,']).reasons;
  const json = (bytes: number) =>
    read(['{"title":"Jug","price":1}', '{"title":"Mug","price":1}'.padEnd(bytes)]).reasons;
  expect([csv(5e6), json(5e6)]).toEqual([[], []]);
  expect([...csv(5e6 + 1), ...json(5e6 + 1)]).toEqual(Array(2).fill(expect.stringContaining('5 MB')));
});

test('a product may have 10,000 rows', () => {
  const file = (rows: number) =>
    `Handle,Title,Variant Price\njug,Jug,1\nmug,Mug,1\n${'mug,,\n'.repeat(rows - 1)}`;
  expect(read(file(10_000)).reasons).toEqual([]);
  expect(read(file(10_001)).reasons).toEqual([expect.stringContaining('10,000 rows')]);
});
