import { hash } from 'node:crypto';
import type { Identity } from './parsed-product.js';

const KINDS = ['handle', 'id', 'sku', 'url'] as const;
export type IdentityKeys = Partial<Record<Identity['kind'], string | null>>;

/** Stands in for a text in an index of the whole file, at 8 bytes however long the text is. */
export function fingerprint(kind: string, text: string): bigint {
  return BigInt(`0x${hash('sha256', `${kind}:${text}`).slice(0, 16)}`);
}

/**
 * Gives each product its identity. Rejected products are counted too, so that mending one row does
 * not shift the identities of others.
 */
export class Identities {
  private seen = new BigUint64Array(1024);
  private count = 0;
  private readonly repeated = new Set<bigint>();

  observe(keys: IdentityKeys): void {
    for (const [kind, value] of Object.entries(keys)) {
      if (!value) continue;
      if (this.count === this.seen.length) {
        const grown = new BigUint64Array(this.count * 2);
        grown.set(this.seen);
        this.seen = grown;
      }
      this.seen[this.count++] = fingerprint(kind, value);
    }
  }

  /** Call once every product has been observed. */
  settle(): void {
    const sorted = this.seen.subarray(0, this.count).sort();
    for (let index = 1; index < sorted.length; index++) {
      if (sorted[index] === sorted[index - 1]) this.repeated.add(sorted[index]!);
    }
    this.seen = new BigUint64Array(0);
  }

  /** A function to call for each product of one pass, in the file's order. */
  startPass(): (keys: IdentityKeys) => Identity {
    const positions = new Map<bigint, number>();
    return (keys) => {
      const title = keys.title ?? '';
      const print = fingerprint('title', title);
      const position = (positions.get(print) ?? 0) + 1;
      if (this.repeated.has(print)) positions.set(print, position);
      for (const kind of KINDS) {
        const value = keys[kind];
        if (value && !this.repeated.has(fingerprint(kind, value))) return { kind, value };
      }
      return { kind: 'title', value: `${position}:${title}` };
    };
  }
}
