import { createHash } from 'node:crypto';

interface ClassFacts {
  /** The same in every process that runs the same code. */
  id: string;
  /** Whether instances keep state that only the class itself can read. */
  hasPrivateFields: boolean;
}

const facts = new WeakMap<object, ClassFacts>();
/** `null` where two classes have the same name and source, and so cannot be told apart. */
const prototypes = new Map<string, object | null>();

/** Learns a class from its prototype. */
export function describeClass(prototype: object): ClassFacts {
  const known = facts.get(prototype);
  if (known) return known;

  let source = '';
  for (
    let link = prototype;
    link && link !== Object.prototype;
    link = Object.getPrototypeOf(link) as object
  ) {
    source += String(link.constructor);
  }
  const id = `${prototype.constructor?.name}~${createHash('sha256').update(source).digest('base64url').slice(0, 8)}`;
  const learned = {
    id,
    hasPrivateFields: /\bthis\.#|\b__classPrivateField|\b_class_private_field/.test(source),
  };
  facts.set(prototype, learned);
  prototypes.set(id, prototypes.has(id) ? null : prototype);
  return learned;
}

/** The prototype that an id stands for, if this process has met exactly one. */
export function knownPrototype(id: string): object | undefined {
  return prototypes.get(id) ?? undefined;
}
