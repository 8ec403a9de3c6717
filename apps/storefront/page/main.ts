import { byId } from './dom.js';
import { showFailure } from './failure.js';
import { showListing } from './listing/listing.js';
import { focusResults, startNavigation } from './navigation.js';
import type { Place } from './place.js';
import { showProduct } from './product/product.js';
import { resetSearchBox } from './search-box.js';
import { showRecentlyViewed } from './shelves.js';

const VIEWS = ['listing', 'product', 'failure'] as const;
const PATIENCE_MS = 15_000;

async function show(place: Place, left: AbortSignal): Promise<void> {
  resetSearchBox(place.q);
  const signal = AbortSignal.any([left, AbortSignal.timeout(PATIENCE_MS)]);
  try {
    if (place.product) await showProduct(place.product, place.variant, signal);
    else await showListing(place, signal);
    reveal(place.product ? 'product' : 'listing');
    void showRecentlyViewed(place.product, signal);
  } catch (error) {
    if (left.aborted) return;
    showFailure(error, place);
    reveal('failure');
  }
}

function reveal(view: (typeof VIEWS)[number]): void {
  for (const id of VIEWS) byId(id).hidden = id !== view;
  document.title = `${byId(view).querySelector('h1')?.textContent} – Hotshelf`;
}

byId('skip').addEventListener('click', focusResults);
startNavigation(show);
