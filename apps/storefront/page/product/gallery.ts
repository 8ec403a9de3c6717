import type { Product } from '../api/client.js';
import { picture } from '../cards/picture.js';
import { h } from '../dom.js';

interface Gallery {
  element: HTMLElement;
  /** Puts an image in the large frame, which starts empty. */
  show: (url: string | undefined) => void;
}

/** One large picture and, if the product has several, a button for each. */
export function gallery({ handle, title, images }: Product): Gallery {
  const frame = h('div');
  const show = (url: string | undefined): void => {
    frame.replaceChildren(picture(handle, url, images.find((image) => image.url === url)?.alt ?? title));
  };
  const buttons = images.map(({ url }, index) => {
    const button = h('button', { 'aria-label': `Show image ${index + 1}` }, picture(handle, url));
    button.addEventListener('click', () => show(url));
    return button;
  });
  const thumbnails = buttons.length > 1 && h('div', { class: 'thumbnails' }, ...buttons);
  return { element: h('div', { class: 'gallery' }, frame, thumbnails), show };
}
