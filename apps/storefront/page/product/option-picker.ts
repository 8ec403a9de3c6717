import type { Product, Variant } from '../api/client.js';
import { h } from '../dom.js';

/** A value for each option, by its name. */
type Choice = Map<string, string>;

/** A group of radio buttons for each option. `onPick` gets undefined for a combination that is not made. */
export function optionPicker(
  { options, variants }: Product,
  first: Variant | undefined,
  onPick: (variant: Variant | undefined) => void,
): HTMLElement {
  const choice: Choice = new Map([
    ...options.map(({ name, values }) => [name, values[0] ?? ''] as const),
    ...Object.entries(first?.options ?? {}),
  ]);
  const radios: { input: HTMLInputElement; name: string; value: string }[] = [];

  function markUnavailable(): void {
    for (const { input, name, value } of radios) {
      const isAvailable = variantFor(new Map(choice).set(name, value), variants)?.available;
      input.classList.toggle('unavailable', !isAvailable);
      input.ariaLabel = isAvailable ? value : `${value}, unavailable`;
    }
  }

  function radio(name: string, value: string): HTMLElement {
    const input = h('input', { type: 'radio', class: 'unseen', name, checked: choice.get(name) === value });
    radios.push({ input, name, value });
    input.addEventListener('change', () => {
      onPick(variantFor(choice.set(name, value), variants));
      markUnavailable();
    });
    return h('label', {}, input, h('span', { dir: 'auto' }, value));
  }

  const groups = options.map(({ name, values }) =>
    h('fieldset', {}, h('legend', { dir: 'auto' }, name), ...values.map((value) => radio(name, value))),
  );
  markUnavailable();
  return h('div', { class: 'options' }, ...groups);
}

/** An option that a variant leaves out may have any value. Of those that fit, the most exact wins. */
function variantFor(choice: Choice, variants: Variant[]): Variant | undefined {
  return variants
    .filter(({ options }) => Object.entries(options).every(([name, value]) => choice.get(name) === value))
    .toSorted((a, b) => Object.keys(b.options).length - Object.keys(a.options).length)[0];
}
