import { h } from '../dom.js';
import { landscape } from './landscape.js';

/** A product's image, or a drawing for its handle when it has none or the image does not load. */
export function picture(handle: string, url: string | undefined, alt = ''): HTMLElement {
  // The page's content security policy allows https alone, and most hosts of old http links serve both.
  const src = url?.replace(/^(http:)?\/\//i, 'https://');
  if (!src || !/^https:/i.test(src)) return h('div', { class: 'picture' }, landscape(handle));
  const image = h('img', { loading: 'lazy', alt, src });
  image.addEventListener('error', () => image.replaceWith(landscape(handle)));
  return h('div', { class: 'picture' }, image);
}
