import { argumentKey } from './argument-key.js';
import type { EntryOptions } from './cache.types.js';
import { BINDER, wrapMethod, type Accepting, type AsyncMethod, type Method } from './decorated-method.js';
import { longestLifeMs } from './entry.js';
import { methodName, scopedNames, scopePrefix, userName } from './names.js';

export interface CachedOptions<Key, Tags> extends EntryOptions {
  /** Names the entry, from the method's arguments. Default: the provider, the method and all arguments. */
  key?: Key;
  /** Invalidating any of these invalidates the entry. */
  tags?: Tags;
}

/**
 * Caches an async method's result in memory and in Redis. On an instance that Nest did not provide, such
 * as one built with `new` in a unit test, the method just runs.
 */
export function Cached<
  Key extends (...args: never[]) => string = () => string,
  Tags extends (...args: never[]) => readonly string[] = () => string[],
>(
  options: CachedOptions<Key, Tags>,
): <M extends AsyncMethod>(
  prototype: object,
  property: string | symbol,
  descriptor: TypedPropertyDescriptor<M> & Accepting<Key, Parameters<M>> & Accepting<Tags, Parameters<M>>,
) => void {
  longestLifeMs(options); // Refuses a bad duration at boot.
  const key = options.key as ((...args: unknown[]) => string) | undefined;
  const tags = options.tags as ((...args: unknown[]) => string[]) | undefined;

  return (prototype, property, descriptor) => {
    const label = `${prototype.constructor.name}.${String(property)}`;
    wrapMethod(prototype, descriptor, (method): Method => {
      return async function (...args) {
        const binder = this[BINDER];
        if (!binder) return method.apply(this, args);

        const prefix = scopePrefix(binder.cache.options, options);
        const name = key
          ? userName(key(...args))
          : methodName(binder.nameOf(this, label), label, argumentKey(args, label));
        return binder.cache.read({
          key: prefix + name,
          tags: scopedNames(prefix, tags?.(...args)),
          options,
          load: () => method.apply(this, args),
        });
      };
    });
  };
}
