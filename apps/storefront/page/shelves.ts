import { api, bodyIfAny, type Card, type Query } from './api/client.js';
import { visitorHeaders } from './api/visitor.js';
import { cardLink } from './cards/card.js';
import { byId } from './dom.js';
import type { Place } from './place.js';
import { shopMoney } from './shop.js';

const SHELF_LENGTH = 4;

let trendingCategory: string | undefined;

/** What is trending in the place's category. A search has no such shelf. */
export async function showTrending({ q, category }: Place, signal: AbortSignal): Promise<void> {
  if (q || category !== trendingCategory) byId('trending').hidden = true;
  trendingCategory = category;
  const query = { category, limit: SHELF_LENGTH } satisfies Query<'/v1/trending'>;
  const trending = q ? undefined : await bodyIfAny(api.GET('/v1/trending', { params: { query }, signal }));
  await fill('trending', trending?.items ?? [], signal);
}

/** What this visitor has looked at, but for the product that is open. */
export async function showRecentlyViewed(openHandle: string | undefined, signal: AbortSignal): Promise<void> {
  const viewed = await bodyIfAny(api.GET('/v1/me/recently-viewed', { headers: visitorHeaders, signal }));
  const others = viewed?.items.filter(({ handle }) => handle !== openHandle) ?? [];
  await fill('recent', others.slice(0, SHELF_LENGTH), signal);
}

async function fill(shelf: 'trending' | 'recent', cards: Card[], signal: AbortSignal): Promise<void> {
  const money = await shopMoney(signal);
  if (signal.aborted) return;
  const focusedId = document.activeElement?.id ?? '';
  byId(`${shelf}-cards`).replaceChildren(...cards.map((card) => cardLink(card, money, shelf)));
  byId(shelf).hidden = cards.length === 0;
  // A shelf arrives after the rest, and may replace a link that the keyboard has reached.
  document.getElementById(focusedId)?.focus({ preventScroll: true });
}
