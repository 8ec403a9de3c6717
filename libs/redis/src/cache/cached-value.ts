import { klona } from 'klona/json';
import { deserialize, serialize } from 'node:v8';
import type { KnownClasses } from './classes.js';
import { instancesIn, isPlain } from './value-shape.js';

/** Starts a payload that is not JSON: `!["Class~id"]!base64`. */
const RICH = '!';

type Prototypes = (object | null)[];

/**
 * A value as the cache holds it, from which any number of callers take their own. Plain data travels as
 * JSON. The rest travels as a structured clone, with the class of each instance noted beside it.
 */
export class CachedValue {
  readonly #prototypes: Prototypes | undefined;
  /** The loader's own object, from which the first reader copies. */
  #loaded: unknown;
  #wasRead = false;
  #original: unknown;
  #frozen: unknown;

  private constructor(
    readonly payload: string,
    prototypes?: Prototypes,
  ) {
    this.#prototypes = prototypes;
  }

  static encode(value: unknown, key: string, classes: KnownClasses): CachedValue {
    if (isPlain(value)) {
      const plain = new CachedValue(JSON.stringify(value));
      plain.#loaded = value;
      return plain;
    }

    const byPrototype = new Map<object | null, object[]>();
    for (const instance of instancesIn(value, key)) {
      const prototype = Object.getPrototypeOf(instance) as object | null;
      if (!byPrototype.get(prototype)?.push(instance)) byPrototype.set(prototype, [instance]);
    }
    const prototypes = [...byPrototype.keys()];
    const ids = prototypes.map((prototype) => prototype && classes.learn(prototype));
    // A clone keeps identity, so the listed instances are the very objects within the cloned value.
    const clone = serialize([value, [...byPrototype.values()]]).toString('base64');
    return new CachedValue(RICH + JSON.stringify(ids) + RICH + clone, prototypes);
  }

  /** Undefined when the payload holds a class that this process has not loaded yet. */
  static decode(payload: string, classes: KnownClasses): CachedValue | undefined {
    if (!payload.startsWith(RICH)) return new CachedValue(payload);
    const ids = JSON.parse(payload.slice(1, payload.lastIndexOf(RICH))) as (string | null)[];
    const prototypes = ids.map((id) => (id === null ? null : classes.find(id)));
    return prototypes.includes(undefined) ? undefined : new CachedValue(payload, prototypes as Prototypes);
  }

  /** Dates, maps and buffers cannot be frozen, so only plain data is ever shared. */
  read(immutable: boolean | undefined): unknown {
    if (this.#prototypes) return this.#revive(this.#prototypes);
    const loaded = this.#loaded;
    this.#loaded = undefined;
    if (immutable) return (this.#frozen ??= freezeDeeply(JSON.parse(this.payload)));
    // Copying is three times as fast as parsing, but keeping an original pays only from the second reader on.
    if (this.#wasRead) return klona((this.#original ??= JSON.parse(this.payload)));
    this.#wasRead = true;
    return loaded === undefined ? JSON.parse(this.payload) : klona(loaded);
  }

  #revive(prototypes: Prototypes): unknown {
    const clone = Buffer.from(this.payload.slice(this.payload.lastIndexOf(RICH) + 1), 'base64');
    const [value, instances] = deserialize(clone) as [unknown, object[][]];
    prototypes.forEach((prototype, index) => {
      for (const instance of instances[index]!) Object.setPrototypeOf(instance, prototype);
    });
    return value;
  }
}

function freezeDeeply(value: unknown): unknown {
  if (typeof value === 'object' && value !== null) Object.values(value).forEach(freezeDeeply);
  return Object.freeze(value);
}
