import { Deferred } from '../core/deferred.js';
import { HotshelfError } from '../core/errors.js';

/** Loads the given keys. A key that is left out of the result is cached as missing. */
export type LoadMany<T> = (missing: string[]) => ReadonlyMap<string, T> | PromiseLike<ReadonlyMap<string, T>>;

/**
 * Turns the loads of many single reads into one call, made once each read has a hit, needs its load, or
 * waits for somebody else's. Those that wait do not hold it up: two processes could wait for each other.
 */
export class GatheredLoad<T> {
  #undecided = 0;
  #next: { keys: Set<string>; values: Deferred<ReadonlyMap<string, T>> } | undefined;
  #isScheduled = false;
  /** False while every read was answered from memory. */
  isNeeded = false;

  constructor(private readonly loadMany: LoadMany<T>) {}

  /** Starts the read of one key, which returns a value or a promise of one. */
  read(key: string, start: (load: () => Promise<T | undefined>, onWait: () => void) => unknown): unknown {
    let isDecided = false;
    const decide = (): void => {
      if (!isDecided) this.#undecided--;
      isDecided = true;
      this.#schedule();
    };
    const load = (): Promise<T | undefined> => {
      const next = (this.#next ??= { keys: new Set(), values: new Deferred() });
      next.keys.add(key);
      decide();
      return next.values.promise.then((values) => values.get(key));
    };

    this.#undecided++;
    const value = start(load, decide);
    if (value instanceof Promise) {
      this.isNeeded = true;
      return value.finally(decide);
    }
    decide();
    return value;
  }

  #schedule(): void {
    if (this.#undecided > 0 || !this.#next || this.#isScheduled) return;
    this.#isScheduled = true;
    setImmediate(() => {
      this.#isScheduled = false;
      if (this.#undecided > 0) return;
      const { keys, values } = this.#next!;
      this.#next = undefined;
      values.resolve(this.#call([...keys]));
    });
  }

  async #call(keys: string[]): Promise<ReadonlyMap<string, T>> {
    const values = await this.loadMany(keys);
    if (typeof values?.get === 'function') return values;
    throw new HotshelfError(
      'INVALID_OPTION',
      'The loader of getOrLoadMany must return a Map from key to value.',
    );
  }
}
