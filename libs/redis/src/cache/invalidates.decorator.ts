import { CacheBinder } from './cache-binder.js';
import type { InvalidationTargets, ScopeOption } from './cache.types.js';
import { wrapMethod, type Accepting, type AsyncMethod, type Method } from './decorated-method.js';
import { scopedInvalidation, scopePrefix } from './names.js';

export interface InvalidatesOptions<Keys, Tags, FromResult> extends ScopeOption {
  /** The keys to invalidate, from the method's arguments. */
  keys?: Keys;
  /** The tags to invalidate, from the method's arguments. */
  tags?: Tags;
  /** More keys and tags, from what the method returned. */
  fromResult?: FromResult;
}

type Names = (...args: never[]) => readonly string[];

/**
 * Invalidates after an async method has run, and returns only when no replica can serve the old values.
 * `keys` and `tags` are invalidated also when the method throws, since it may have written.
 */
export function Invalidates<
  Keys extends Names = () => string[],
  Tags extends Names = () => string[],
  FromResult extends (result: never) => InvalidationTargets = () => InvalidationTargets,
>(
  options: InvalidatesOptions<Keys, Tags, FromResult>,
): <M extends AsyncMethod>(
  prototype: object,
  property: string | symbol,
  descriptor: TypedPropertyDescriptor<M> &
    Accepting<Keys, Parameters<M>> &
    Accepting<Tags, Parameters<M>> &
    Accepting<FromResult, [Awaited<ReturnType<M>>]>,
) => void {
  const keys = options.keys as ((...args: unknown[]) => string[]) | undefined;
  const tags = options.tags as ((...args: unknown[]) => string[]) | undefined;
  const fromResult = options.fromResult as ((result: unknown) => InvalidationTargets) | undefined;

  return (prototype, _property, descriptor) =>
    wrapMethod(prototype, descriptor, (method): Method => {
      return async function (...args) {
        const cache = CacheBinder.of(this)?.cache;
        if (!cache) return method.apply(this, args);

        // Named first, so that a missing tenant or a bad key stops the call before it writes.
        const prefix = scopePrefix(cache.options, options);
        let targets = scopedInvalidation(prefix, { keys: keys?.(...args), tags: tags?.(...args) });
        try {
          const result = await method.apply(this, args);
          const more = scopedInvalidation(prefix, fromResult?.(result) ?? {});
          targets = { keys: [...targets.keys, ...more.keys], tags: [...targets.tags, ...more.tags] };
          return result;
        } finally {
          await cache.invalidate(targets);
        }
      };
    });
}
