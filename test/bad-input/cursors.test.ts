import { Problem } from '@hotshelf/platform';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeCursor, encodeCursor, SORTS } from '../../apps/product-service/src/catalog/listing/cursor.js';
import { edited, edits } from './catalogs.js';
import { unlessRefused } from './refusals.js';
import { runs } from './runs.js';
import { spoil, toJson, wrongValue } from './values.js';

const ID = '11111111-1111-4111-8111-111111111111';
const POSITIONS = {
  newest: [7],
  relevance: [1, 7],
  price: [900, ID],
  '-price': [900, ID],
  title: ['mug', ID],
};

test('a forged cursor is refused, or gives a position that Postgres can take', () => {
  const forged = fc.constantFrom(...SORTS).chain((sort) => {
    const content = [sort, POSITIONS[sort]];
    const json = fc.oneof(
      fc.tuple(fc.array(fc.nat(), { maxLength: 2 }), wrongValue).map((how) => toJson(spoil(content, ...how))),
      edits.map((changes) => edited(toJson(content), changes)),
      fc.json(),
    );
    const cursor = fc.oneof(
      { arbitrary: json.map((text) => Buffer.from(text).toString('base64url')), weight: 3 },
      edits.map((changes) => edited(encodeCursor(sort, POSITIONS[sort]), changes)),
      fc.string({ unit: 'binary' }),
    );
    return fc.tuple(fc.constant(sort), cursor);
  });
  const isStorable = (value) =>
    typeof value === 'string' ? !/[\0\p{Surrogate}]/u.test(value) : Number.isSafeInteger(value) && value >= 0;
  const property = fc.property(forged, ([sort, cursor]) => {
    const position = unlessRefused(Problem, () => decodeCursor(sort, cursor));
    if (!position) return;
    expect(position.map((value) => typeof value)).toEqual(POSITIONS[sort].map((value) => typeof value));
    expect(position.every(isStorable)).toBe(true);
  });
  fc.assert(property, runs(2000));
});
