import { h } from '../dom.js';

const KEPT = 'p div br ul ol li dl dt dd b strong i em del sub sup blockquote table tr th td'.split(' ');

/**
 * A description's text, in its paragraphs, lists and tables. The service has sanitised the HTML, yet none of it
 * enters the page: it is parsed in an inert document and rebuilt with no attribute, so it can run, load and link
 * to nothing.
 */
export function description(html: string): HTMLElement {
  const { body } = new DOMParser().parseFromString(html, 'text/html');
  const isPlainText = body.childElementCount === 0;
  return h(
    'div',
    { class: isPlainText ? 'description plain' : 'description', dir: 'auto' },
    ...rebuilt(body),
  );
}

function rebuilt(parent: Element): (Node | string)[] {
  return [...parent.childNodes].flatMap((node) => {
    if (node instanceof Text) return [node.data];
    if (!(node instanceof Element)) return [];
    const tag = /^h\d$/.test(node.localName) ? 'h2' : KEPT.find((kept) => kept === node.localName);
    if (!tag) return rebuilt(node);
    const copy = document.createElement(tag);
    copy.append(...rebuilt(node));
    return [copy];
  });
}
