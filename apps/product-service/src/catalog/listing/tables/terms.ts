/** A term is one fact that a list can be filtered by, such as "vendor:Acme". */
export type TermKind = 'vendor' | 'category' | 'tag' | 'state';

export function term(kind: TermKind, value: string): string {
  return `${kind}:${value}`;
}

/** Each listing has exactly one of the four state terms, so together they hold the whole catalog. */
export function stateTerm(available: boolean, onSale: boolean): string {
  return term('state', `${available ? 'available' : 'sold-out'},${onSale ? 'on-sale' : 'full-price'}`);
}

export function isStateTerm(candidate: string): boolean {
  return candidate.startsWith(term('state', ''));
}
