// A combobox with a list of suggestions: https://www.w3.org/WAI/ARIA/apg/patterns/combobox/
import { api, bodyOf, type Card, type Query } from './api/client.js';
import { cardContent } from './cards/card.js';
import { byId, h } from './dom.js';
import type { Money } from './money.js';
import { go } from './navigation.js';
import { shopMoney } from './shop.js';

const TYPING_PAUSE_MS = 80;
const MAX_SUGGESTIONS = 6;

const input = byId<HTMLInputElement>('query');
const list = byId('suggestions');

let suggested: Card[] = [];
/** An index into `suggested`, or -1 for the typed text. The real focus never leaves the input. */
let active = -1;
let asking = new AbortController();

/** Shows the words that the page is a search for, with no suggestions. */
export function resetSearchBox(words = ''): void {
  input.value = words;
  close();
}

async function suggest(): Promise<void> {
  const q = input.value.trim();
  if (!q) return close();
  activate(-1);
  asking.abort();
  asking = new AbortController();
  const { signal } = asking;
  await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
  try {
    const query = { q, limit: MAX_SUGGESTIONS } satisfies Query<'/v1/search/suggest'>;
    const [money, { items }] = await Promise.all([
      shopMoney(signal),
      bodyOf(api.GET('/v1/search/suggest', { params: { query }, signal })),
    ]);
    if (!signal.aborted) open(items, money);
  } catch {
    // Enter still searches.
    if (!signal.aborted) close();
  }
}

function open(cards: Card[], money: Money): void {
  if (cards.length === 0) return close();
  suggested = cards;
  list.replaceChildren(
    ...cards.map((card, index) => {
      const attributes = { id: `suggestion-${index}`, role: 'option', class: 'card small' };
      const option = h('li', attributes, ...cardContent(card, money));
      option.addEventListener('click', () => go({ product: card.handle }));
      return option;
    }),
  );
  list.hidden = false;
  input.ariaExpanded = 'true';
  activate(-1);
}

function close(): void {
  asking.abort();
  suggested = [];
  list.hidden = true;
  input.ariaExpanded = 'false';
  activate(-1);
}

function activate(index: number): void {
  active = index;
  const chosen = list.children[index];
  for (const option of list.children) option.ariaSelected = String(option === chosen);
  if (chosen) input.setAttribute('aria-activedescendant', chosen.id);
  else input.removeAttribute('aria-activedescendant');
  chosen?.scrollIntoView({ block: 'nearest' });
}

input.addEventListener('input', () => void suggest());
input.addEventListener('blur', close);
// Otherwise the input's blur would close the list before a click lands on it.
list.addEventListener('mousedown', (event) => event.preventDefault());

input.addEventListener('keydown', (event) => {
  // An input method, as for Japanese, needs these keys for itself.
  if (event.isComposing) return;
  if (event.key === 'Escape') close();
  if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
  event.preventDefault();
  if (list.hidden) void suggest();
  else if (event.key === 'ArrowDown') activate((active + 1) % suggested.length);
  else activate((active > 0 ? active : suggested.length) - 1);
});

byId('search').addEventListener('submit', (event) => {
  event.preventDefault();
  const chosen = suggested[active];
  go(chosen ? { product: chosen.handle } : { q: input.value.trim() || undefined });
});
