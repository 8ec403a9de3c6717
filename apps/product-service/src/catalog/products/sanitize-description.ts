import sanitizeHtml from 'sanitize-html';

/** The parser's time grows with the square of the depth. */
const MAX_DEPTH = 1000;

const RULES: sanitizeHtml.IOptions = {
  allowedTags: [...sanitizeHtml.defaults.allowedTags, 'img', 'del', 'ins', 'details', 'summary'],
  allowedAttributes: {
    '*': ['dir', 'lang'],
    a: ['href', 'title'],
    img: ['src', 'alt', 'title', 'width', 'height'],
    td: ['colspan', 'rowspan'],
    th: ['colspan', 'rowspan'],
  },
  allowedSchemes: ['http', 'https', 'mailto', 'tel'],
};

/**
 * Keeps a description's text, structure, links and images, and drops whatever could run or restyle a page.
 * @throws RangeError when its elements are nested more than 1,000 deep.
 */
export function sanitizeDescription(html: string): string {
  if (!/[<>&]/.test(html)) return html;
  let depth = 0;
  return sanitizeHtml(html, {
    ...RULES,
    onOpenTag: () => {
      if (++depth > MAX_DEPTH) throw new RangeError(`HTML may be nested at most ${MAX_DEPTH} elements deep`);
    },
    onCloseTag: () => depth--,
  });
}
