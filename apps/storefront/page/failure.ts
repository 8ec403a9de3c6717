import { Refusal } from './api/client.js';
import { byId, h } from './dom.js';
import { reload } from './navigation.js';
import type { Place } from './place.js';

interface Explanation {
  title: string;
  advice: string;
  mayPass: boolean;
}

/** Says why `place` cannot be shown, and what to do next. */
export function showFailure(error: unknown, place: Place): void {
  const { title, advice, mayPass } = explain(error, place);
  const retry = h('button', { class: 'button' }, 'Try again');
  retry.addEventListener('click', reload);
  byId('failure').replaceChildren(
    h('h1', { tabindex: '-1' }, title),
    h('p', { role: 'alert' }, advice),
    mayPass ? retry : h('a', { class: 'button', href: '/' }, 'See all products'),
  );
}

function explain(error: unknown, place: Place): Explanation {
  if (!(error instanceof Refusal)) {
    console.error(error);
    return { title: 'We cannot reach the shop', advice: 'Check your connection.', mayPass: true };
  }
  const { status, headers } = error.response;
  if (status === 429 || status >= 500) {
    const seconds = Number(headers.get('retry-after'));
    return {
      title: status === 429 ? 'That was a little too fast' : 'The shop is not available just now',
      advice: `Please try again in ${seconds > 1 ? `${seconds} seconds` : 'a moment'}.`,
      mayPass: true,
    };
  }
  return place.product
    ? { title: 'We cannot find that product', advice: 'It may have been renamed or removed.', mayPass: false }
    : { title: 'This link does not work', advice: 'Part of it may be missing.', mayPass: false };
}
