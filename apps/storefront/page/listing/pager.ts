import { byId, h } from '../dom.js';
import { hrefOf, type Place } from '../place.js';

/** A cursor leads only forward, so the way back is remembered: each page's link, by that of the next. */
const pageBefore = new Map<string, string>();

export function showPager(place: Place, nextCursor: string | null): void {
  const links: HTMLElement[] = [];
  if (place.cursor) {
    const previous = pageBefore.get(hrefOf(place));
    const first = hrefOf({ ...place, cursor: undefined });
    links.push(
      h('a', { class: 'button quiet', href: previous ?? first }, previous ? 'Previous page' : 'First page'),
    );
  }
  if (nextCursor) {
    const next = hrefOf({ ...place, cursor: nextCursor });
    pageBefore.set(next, hrefOf(place));
    links.push(h('a', { class: 'button', href: next }, 'Next page'));
  }
  byId('pager').replaceChildren(...links);
  byId('pager').hidden = links.length === 0;
}
