import type { ProductStatus } from '../../catalog/products/product-input.schemas.js';
import { yesOrNo } from './cells.js';
import { quote, RowError, type Cells } from './row.js';

const WORDS: Record<ProductStatus, string> = {
  active: 'active published publish public live enabled visible catalog search true yes 1 activo actif',
  unlisted: 'unlisted hidden',
  draft: 'draft unpublished private pending inactive disabled false no 0 borrador inactivo brouillon',
  archived: 'archived discontinued deleted trash',
};
const STATUS_OF_WORD = new Map(
  Object.entries(WORDS).flatMap(([status, words]) =>
    words.split(' ').map((word) => [word, status as ProductStatus]),
  ),
);
const MOST_HIDDEN_FIRST = ['archived', 'draft', 'unlisted', 'active'] as const;

/** The most hidden status that any of the row's cells asks for; undefined if none asks. */
export function statusOf({ status, published, draft, visibility }: Cells): ProductStatus | undefined {
  const asked = [statusWord('status', status)];
  if (published !== undefined) {
    // WooCommerce writes -1 for a draft and 2 for one that awaits review.
    const isPublished = !/^(-1|2)(\.0+)?$/.test(published) && yesOrNo('published', published);
    asked.push(isPublished ? 'active' : 'draft');
  }
  if (draft) asked.push(yesOrNo('draft', draft) ? 'draft' : 'active');
  // A draft is "visible" too, so visibility can only hide.
  const shown = statusWord('visibility', visibility);
  if (shown !== 'active') asked.push(shown);
  return MOST_HIDDEN_FIRST.find((candidate) => asked.includes(candidate));
}

function statusWord(label: string, text: string | undefined): ProductStatus | undefined {
  if (!text) return undefined;
  const status = STATUS_OF_WORD.get(text.toLowerCase());
  if (status) return status;
  throw new RowError(`The ${label} ${quote(text)} is unknown. Write active, unlisted, draft or archived.`);
}
