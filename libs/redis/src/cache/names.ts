import { HotshelfError } from '../core/errors.js';
import type { CacheModuleOptions, Invalidation, InvalidationTargets, ScopeOption } from './cache.types.js';

// Names that start with "@" are the library's. A user's name that starts with one gets a second.

/** The name of a key or tag that a user wrote. */
export function userName(name: string): string {
  if (typeof name !== 'string') {
    throw new HotshelfError('CACHE_UNSAFE_KEY', `A cache key or tag must be a string, not ${typeof name}.`);
  }
  return name.startsWith('@') ? `@${name}` : name;
}

/** The name of a key made from a method and its arguments. */
export function methodName(provider: string, method: string, args: string): string {
  return `@:${provider}/${method}(${args})`;
}

/** What the names of the current tenant start with. */
export function scopePrefix({ scope }: CacheModuleOptions, options: ScopeOption): string {
  if (scope === undefined || options.scope === false) return '';
  const tenant = scope();
  if ((typeof tenant === 'string' && tenant !== '') || Number.isFinite(tenant)) {
    return `@${String(tenant).length}:${tenant}:`;
  }
  throw new HotshelfError(
    'CACHE_NO_SCOPE',
    'The cache is scoped, but scope() named no tenant. Make this call within a tenant, or pass scope: false if its data is the same for all.',
  );
}

const NO_NAMES: readonly string[] = [];

export function scopedNames(prefix: string, names: readonly string[] | undefined): readonly string[] {
  return names === undefined ? NO_NAMES : names.map((name) => prefix + userName(name));
}

export function scopedInvalidation(prefix: string, { keys, tags }: InvalidationTargets): Invalidation {
  return { keys: scopedNames(prefix, keys), tags: scopedNames(prefix, tags) };
}

/** Whether a value loaded under `held` tags is invalidated by each of the `wanted` ones. */
export function coversTags(held: readonly string[], wanted: readonly string[]): boolean {
  return wanted.every((tag) => held.includes(tag));
}
