import { createHash } from 'node:crypto';

// Everything but visible ASCII, and the characters that mean something in a key: our separator (|),
// our escapes (% #) and a Cluster's hash tag ({ }).
const RESERVED = /[^!"$&-z~]/;
const EVERY_RESERVED = new RegExp(RESERVED, 'g');
const MAX_PART_LENGTH = 200;

/**
 * Any text as one part of a key. Different texts give different parts, and no part holds a separator or
 * a brace. Long texts are hashed, so a caller cannot choose the size of a key.
 */
export function keyPart(text: string): string {
  if (text === '') return '%';
  if (text.length <= MAX_PART_LENGTH) {
    const part = RESERVED.test(text) ? text.replace(EVERY_RESERVED, escapeCodeUnit) : text;
    if (part.length <= MAX_PART_LENGTH) return part;
  }
  // UTF-16, because UTF-8 turns every lone surrogate into the same character.
  return `#${createHash('sha256').update(text, 'utf16le').digest('base64url')}`;
}

function escapeCodeUnit(character: string): string {
  const hex = character.charCodeAt(0).toString(16);
  return hex.length <= 2 ? `%${hex.padStart(2, '0')}` : `%u${hex.padStart(4, '0')}`;
}

/** The keys and channels of one kind (`cache`, `limit`, ...) within a namespace. */
export class Keyspace {
  readonly #prefix: string;

  constructor(namespace: string, kind: string) {
    this.#prefix = `${segment(namespace)}:${segment(kind)}:`;
  }

  /** `namespace:kind:part|part`, which a Cluster places anywhere. */
  key(first: string, ...rest: string[]): string {
    return appendParts(this.#prefix + keyPart(first), rest);
  }

  /** `namespace:kind:{group}|part`. The keys of one group share a slot, so one script may use them all. */
  grouped(group: string, ...rest: string[]): string {
    return appendParts(`${this.#prefix}{${keyPart(group)}}`, rest);
  }
}

function segment(text: string): string {
  return keyPart(text).replaceAll(':', escapeCodeUnit);
}

function appendParts(key: string, parts: string[]): string {
  for (const part of parts) key += `|${keyPart(part)}`;
  return key;
}
