import { hash } from 'node:crypto';
import type { JsonBody } from '@hotshelf/platform';
import type { Card } from '../products/products.service.js';

/**
 * `{ items }`, with `nextCursor` if one (or null) is given. It joins cards without parsing them, and hashes
 * their ETags instead of the whole page.
 */
export function cardsBody(cards: Card[], nextCursor?: string | null): JsonBody {
  const paging = nextCursor === undefined ? '' : `,"nextCursor":${JSON.stringify(nextCursor)}`;
  return {
    json: `{"items":[${cards.map((card) => card.json).join()}]${paging}}`,
    etag: `"${hash('sha1', `${cards.map((card) => card.etag).join()}${paging}`, 'base64url')}"`,
  };
}
