import { HotshelfError } from '../core/errors.js';
import { argumentKey } from './argument-key.js';
import { CacheBinder } from './cache-binder.js';
import type { EntryOptions } from './cache.types.js';
import { KnownClasses } from './classes.js';
import { wrapMethod, type Accepting, type AsyncMethod, type Host, type Method } from './decorated-method.js';
import { checkOptions } from './entry.js';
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
  checkOptions(options); // At boot, not at the first call.
  const key = options.key as ((...args: unknown[]) => string) | undefined;
  const tags = options.tags as ((...args: unknown[]) => string[]) | undefined;

  return (prototype, property, descriptor) => {
    const label = `${prototype.constructor.name}.${String(property)}`;
    const classes = new KnownClasses();
    const nameOf = (binder: CacheBinder, host: Host, args: unknown[]): string =>
      key ? userName(key(...args)) : methodName(binder.nameOf(host, label), label, argumentKey(args, label));

    wrapMethod(prototype, descriptor, (method): Method => {
      // Not `async`, which would wrap a promise from Redis in a second one.
      return function (...args) {
        try {
          const binder = CacheBinder.of(this);
          if (!binder) return method.apply(this, args);

          const prefix = scopePrefix(binder.cache.options, options);
          const name = nameOf(binder, this, args);
          // The method runs later than it was called, so its result could land under another call's key.
          const load = (): Promise<unknown> => {
            if (args.some(isObject) && nameOf(binder, this, args) !== name) throw argumentsChanged(label);
            return method.apply(this, args);
          };
          return Promise.resolve(
            binder.cache.read({
              key: prefix + name,
              tags: scopedNames(prefix, tags?.(...args)),
              options,
              load,
              classes,
            }),
          );
        } catch (error) {
          return Promise.reject(error);
        }
      };
    });
  };
}

function isObject(value: unknown): boolean {
  return typeof value === 'object';
}

function argumentsChanged(method: string): HotshelfError {
  return new HotshelfError(
    'CACHE_UNSAFE_KEY',
    `The key of ${method} changed between the call and its load. Await the call before changing its arguments, or pass a copy.`,
  );
}
