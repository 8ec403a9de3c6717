import type { JsonBody } from '@hotshelf/platform';
import { LRUCache } from 'lru-cache';
import type { Card } from '../products/products.service.js';
import { cardsBody } from './cards-body.js';
import type { IdPage } from './search/find-page.js';

const MAX_CHARACTERS = 4_000_000;
const MAX_PAGES = 1000;

/**
 * Spares a busy page from being joined and hashed for every request. It needs no invalidation: the cache hands
 * out the same frozen page and cards until they change, and a body is reused only for those very objects.
 */
export class JoinedPages {
  private readonly recent = new LRUCache<IdPage, { cards: Card[]; body: JsonBody }>({
    max: MAX_PAGES,
    maxSize: MAX_CHARACTERS,
    sizeCalculation: ({ body }) => body.json.length,
  });

  bodyOf(page: IdPage, cards: Card[]): JsonBody {
    const last = this.recent.get(page);
    if (last?.cards.length === cards.length && last.cards.every((card, index) => card === cards[index]))
      return last.body;
    const body = cardsBody(cards, page.nextCursor);
    this.recent.set(page, { cards, body });
    return body;
  }
}
