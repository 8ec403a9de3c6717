import { createHash } from 'node:crypto';

interface ClassFacts {
  /** The same in every process that runs the same code. */
  id: string;
  /** Whether instances keep state that only the class itself can read. */
  hasPrivateFields: boolean;
}

const facts = new WeakMap<object, ClassFacts>();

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
  return learned;
}

/**
 * The classes that one loader has been seen to return. Each `@Cached` method has its own, because two
 * classes can have the same name and source and yet differ in their decorators, such as `@Exclude`.
 */
export class KnownClasses {
  /** `null` where two classes have one id. */
  readonly #prototypes = new Map<string, object | null>();

  /** Returns the class's id. */
  learn(prototype: object): string {
    const { id } = describeClass(prototype);
    const known = this.#prototypes.get(id);
    this.#prototypes.set(id, known === undefined || known === prototype ? prototype : null);
    return id;
  }

  find(id: string): object | undefined {
    return this.#prototypes.get(id) ?? undefined;
  }
}
