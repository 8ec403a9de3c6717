import { Problem } from '@hotshelf/platform';
import { z } from 'zod';
import { idSchema, priceSchema, storableTextSchema } from '../products/product-input.schemas.js';

export const SORTS = ['newest', 'relevance', 'price', '-price', 'title'] as const;
export type Sort = (typeof SORTS)[number];

/** The sort values of the last product on a page. It still marks the place after that product is gone. */
export type Position = (string | number)[];

const serial = z.int().min(0);
const POSITION_SCHEMAS: Record<Sort, z.ZodType<Position>> = {
  newest: z.tuple([serial]),
  relevance: z.tuple([z.int().min(0).max(2), serial]),
  price: z.tuple([priceSchema, idSchema]),
  '-price': z.tuple([priceSchema, idSchema]),
  title: z.tuple([storableTextSchema, idSchema]),
};

export function encodeCursor(sort: Sort, position: Position): string {
  return Buffer.from(JSON.stringify([sort, position])).toString('base64url');
}

export function decodeCursor(sort: Sort, cursor: string): Position {
  try {
    const decoded: unknown = JSON.parse(Buffer.from(cursor, 'base64url').toString());
    return z.tuple([z.literal(sort), POSITION_SCHEMAS[sort]]).parse(decoded)[1];
  } catch {
    throw Problem.invalid([
      { field: 'cursor', message: `Is not a cursor for the sort "${sort}". Pass nextCursor unchanged` },
    ]);
  }
}

/** The serial that a newest-first page starts below. Undefined for the first page. */
export function serialBefore(cursor: string | undefined): number | undefined {
  return cursor === undefined ? undefined : Number(decodeCursor('newest', cursor)[0]);
}

/** Cuts a newest-first page from rows that were read past its `limit`, which tells whether another follows. */
export function newestPage<Row>(
  rows: Row[],
  limit: number,
  serialOf: (row: Row) => number,
): { items: Row[]; nextCursor: string | null } {
  const items = rows.slice(0, limit);
  return {
    items,
    nextCursor: rows.length > limit ? encodeCursor('newest', [serialOf(items.at(-1)!)]) : null,
  };
}
