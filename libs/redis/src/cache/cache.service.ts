import { Injectable } from '@nestjs/common';
import type {
  CacheOptions,
  Invalidation,
  InvalidationResult,
  InvalidationTargets,
  ScopeOption,
} from './cache.types.js';
import { KnownClasses } from './classes.js';
import { GatheredLoad, type LoadMany } from './gathered-load.js';
import { scopedInvalidation, scopedNames, scopePrefix, userName } from './names.js';
import { TieredCache } from './tiered-cache.js';

const classes = new KnownClasses();

/** The cache behind `@Cached` and `@Invalidates`, for code that wants to call it directly. */
@Injectable()
export class CacheService {
  constructor(private readonly cache: TieredCache) {}

  /** The cached value, or else what `load` returns. One caller across all replicas loads; the rest wait. */
  async getOrLoad<T>(key: string, load: () => T | PromiseLike<T>, options: CacheOptions): Promise<T> {
    const prefix = scopePrefix(this.cache.options, options);
    const tags = scopedNames(prefix, options.tags);
    return this.cache.read({ key: prefix + userName(key), tags, options, load, classes }) as T;
  }

  /** The value of each key, in order, with one Redis read and one call of `loadMissing` for all of them. */
  async getOrLoadMany<T>(
    keys: readonly string[],
    loadMissing: LoadMany<T>,
    options: CacheOptions,
  ): Promise<(T | undefined)[]> {
    const prefix = scopePrefix(this.cache.options, options);
    const tags = scopedNames(prefix, options.tags);
    const names = scopedNames(prefix, keys);
    const gathered = new GatheredLoad<T>((missing) => this.cache.context.enter(() => loadMissing(missing)));
    const values = this.cache.redis.cache.getTogether(() =>
      keys.map((key, index) =>
        gathered.read(key, (load, onWait) =>
          this.cache.read({ key: names[index]!, tags, options, load, classes, onWait }),
        ),
      ),
    );
    return (gathered.isNeeded ? Promise.all(values) : values) as (T | undefined)[];
  }

  /** Once this has returned, no read on any replica gets the old values. It does not throw if Redis is down. */
  async invalidate(targets: InvalidationTargets & ScopeOption): Promise<InvalidationResult> {
    const prefix = scopePrefix(this.cache.options, targets);
    return { confirmed: await this.cache.invalidate(scopedInvalidation(prefix, targets)) };
  }

  /**
   * Wraps a database transaction of any ORM: `aroundTransaction(() => db.transaction(work))`. Within it,
   * reads bypass the cache and invalidations wait for its end.
   */
  async aroundTransaction<T>(transaction: () => PromiseLike<T>): Promise<T> {
    const deferred: Invalidation[] = [];
    try {
      return await this.cache.context.enter(transaction, deferred);
    } finally {
      // After a failure too: the commit may have gone through and only its reply been lost.
      const keys = deferred.flatMap((invalidation) => invalidation.keys);
      const tags = deferred.flatMap((invalidation) => invalidation.tags);
      if (deferred.length > 0) await this.cache.send({ keys, tags });
    }
  }
}
