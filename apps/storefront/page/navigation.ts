import { byId } from './dom.js';
import { currentPlace, hrefOf, type Place } from './place.js';

/** Shows a place. Once `signal` is aborted the shopper has moved on, and it must change nothing. */
type Show = (place: Place, signal: AbortSignal) => Promise<void>;

/** Kept with a history entry, for coming back to it. */
interface Departure {
  scrollY: number;
  focusedId: string | undefined;
}

let show: Show;
let showing = new AbortController();

/** Shows the URL's place, and from then on follows links within the page and the browser's history. */
export function startNavigation(showPlace: Show): void {
  show = showPlace;
  history.scrollRestoration = 'manual';
  addEventListener('popstate', () => void arrive(comeBack));
  addEventListener('scrollend', rememberDeparture);
  addEventListener('click', followLink);
  void arrive(restoreScroll);
}

/** Goes to a place. `settle` runs once it shows, to put the focus somewhere useful. */
export function go(place: Place, settle = focusHeading): void {
  visit(hrefOf(place), settle);
}

/** Changes the list's filters or order, from its first page, and leaves the focus on the control. */
export function refine(change: Place): void {
  go({ ...currentPlace(), ...change, cursor: undefined }, () => {
    if (byId('listing').hidden) focusHeading();
  });
}

export function reload(): void {
  void arrive(focusHeading);
}

function followLink(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest('a') : null;
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!link || opensElsewhere || link.origin !== location.origin || link.pathname !== '/') return;
  event.preventDefault();
  visit(link.href, link.closest('#pager') ? focusResults : focusHeading);
}

function visit(href: string, settle: () => void): void {
  rememberDeparture();
  if (new URL(href, location.href).href !== location.href) history.pushState(null, '', href);
  void arrive(settle);
}

async function arrive(settle: () => void): Promise<void> {
  showing.abort();
  showing = new AbortController();
  const { signal } = showing;
  const focused = document.activeElement;
  byId('main').ariaBusy = 'true';
  await show(currentPlace(), signal);
  if (signal.aborted) return;
  byId('main').ariaBusy = 'false';
  // A shopper who has started to type a search during the wait is left to it.
  if (document.activeElement === focused || document.activeElement !== byId('query')) settle();
}

function rememberDeparture(): void {
  // While a place loads, the screen still shows the one before.
  if (byId('main').ariaBusy === 'true') return;
  const departure: Departure = { scrollY, focusedId: document.activeElement?.id };
  history.replaceState(departure, '');
}

function restoreScroll(): void {
  const departure: Departure | null = history.state;
  scrollTo(0, departure?.scrollY ?? 0);
}

function comeBack(): void {
  const departure: Departure | null = history.state;
  focusHeading();
  restoreScroll();
  document.getElementById(departure?.focusedId ?? '')?.focus({ preventScroll: true });
}

function focusHeading(): void {
  scrollTo(0, 0);
  document.querySelector<HTMLElement>('main > :not([hidden]) h1')?.focus({ preventScroll: true });
}

/** Moves past the banner and the filters. */
export function focusResults(): void {
  if (byId('listing').hidden) return focusHeading();
  byId('results').focus({ preventScroll: true });
  byId('results').scrollIntoView();
}
