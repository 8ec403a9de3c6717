import { foldText, indexWords, queryWords } from '@hotshelf/redis';
import fc from 'fast-check';
import { expect, test } from 'vitest';

const finds = (query: string, text: string) =>
  queryWords(query).every((prefix) => indexWords(text).some((word) => word.startsWith(prefix)));

test.each([
  ['lozko', 'Łóżko Café'],
  ['CAFE łóż', 'Łóżko Café'],
  ['dong', 'Đồng hồ'],
  ['strasse', 'STRAẞE'],
  ['елка', 'Ёлка'],
  ['istanbul isik', 'İSTANBUL Işık'],
  ["men's", 'Men’s shirt'],
  ['mens', 'Men’s shirt'],
  ['oreal', 'L’Oréal'],
  ['t shirt', 'T-Shirt'],
  ['οδοσ', 'ΟΔΌΣ'],
  ['שלום', 'שָׁלוֹם'],
  ['蓝牙', '无线蓝牙耳机'],
  ['机', '无线蓝牙耳机'],
  ['pro', '耳机Pro'],
  ['ｺｰﾋｰ', 'アイスコーヒーメーカー'],
  ['ヤレスノイズキャンセリングイヤ', 'ワイヤレスノイズキャンセリングイヤホン'],
])('"%s" finds "%s"', (query, text) => {
  expect(finds(query, text)).toBe(true);
});

test.each([
  ['ozko', 'Łóżko'],
  ['s', 'Men’s'],
  ['牙蓝', '无线蓝牙耳机'],
  ['ハン', 'パン'],
  ['acmetm', 'Acme™'],
])('"%s" does not find "%s"', (query, text) => {
  expect(finds(query, text)).toBe(false);
});

test('folding leaves plain words, one space apart', () => {
  expect(foldText(' «Łóżko» — Café’s! ')).toBe('lozko cafes');
});

test('any text finds itself, with words that need no escaping', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 100 }), (text) => {
      expect(finds(text, text)).toBe(true);
      for (const word of queryWords(text)) expect(word).toMatch(/^[\p{L}\p{N}\p{M}]+$/u);
    }),
    { seed: 1, numRuns: 300 },
  );
});
