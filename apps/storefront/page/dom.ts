type Child = Node | string | false | null;
type Attributes = Record<string, string | boolean>;

/** Makes an element. A string child is always text, never markup. A false attribute or child is left out. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  element.append(...children.filter((child) => child !== false && child !== null));
  return element;
}

/** An element of index.html. */
export function byId<Found extends HTMLElement = HTMLElement>(id: string): Found {
  const element = document.querySelector<Found>(`#${id}`);
  if (!element) throw new Error(`index.html has no element with the id "${id}".`);
  return element;
}
