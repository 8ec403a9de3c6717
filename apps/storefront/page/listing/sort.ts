import { byId } from '../dom.js';
import { refine } from '../navigation.js';
import { type Place, SORT_LABELS, sortNamed } from '../place.js';

const select = byId<HTMLSelectElement>('sort');

export function showSort({ q, sort }: Place): void {
  const offered = Object.entries(SORT_LABELS).filter(([value]) => q || value !== 'relevance');
  // With none selected the browser shows the first, which is the API's default.
  select.replaceChildren(...offered.map(([value, label]) => new Option(label, value, false, value === sort)));
}

select.addEventListener('change', () => refine({ sort: sortNamed(select.value) }));
