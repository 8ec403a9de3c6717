import { Injectable, type OnModuleInit } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { HotshelfError } from '../core/errors.js';
import { describeClass } from './classes.js';
import { BINDER, type Host } from './decorated-method.js';
import { TieredCache } from './tiered-cache.js';

/** Connects the instances that have decorated methods to this application's cache, and names them. */
@Injectable()
export class CacheBinder implements OnModuleInit {
  readonly #names = new WeakMap<object, string>();

  constructor(
    readonly cache: TieredCache,
    private readonly modules: ModulesContainer,
  ) {}

  /** Nest injects properties only into what it constructs, and not into what a factory returns. */
  onModuleInit(): void {
    this.#bindSingletons();
  }

  /**
   * A name that only this instance has, and that it has on every replica. Two providers of one class may
   * be configured differently, so the class alone will not do.
   */
  nameOf(host: Host, method: string): string {
    if (!this.#names.has(host)) this.#bindSingletons();
    const name = this.#names.get(host);
    if (name !== undefined) return name;
    throw new HotshelfError(
      'CACHE_UNSAFE_KEY',
      `@Cached cannot make a key for ${method}: its provider is request-scoped or transient, so the result may depend on more than the arguments. Give it a key function that names everything the result depends on.`,
    );
  }

  #bindSingletons(): void {
    const taken = new Set<string>();
    for (const module of this.modules.values()) {
      for (const provider of [
        ...module.providers.values(),
        ...module.controllers.values(),
        ...module.injectables.values(),
      ]) {
        const host = provider.instance as Host | undefined;
        if (provider.isAlias || provider.isTransient || !provider.isDependencyTreeStatic()) continue;
        if (!host || typeof host !== 'object' || !(BINDER in host)) continue;

        const { id } = describeClass(Object.getPrototypeOf(host) as object);
        let name =
          provider.token === host.constructor
            ? `${module.name}/${id}`
            : `${module.name}/${String(provider.name)}/${id}`;
        while (taken.has(name)) name += '+';
        taken.add(name);
        this.#names.set(host, name);
        host[BINDER] = this;
      }
    }
  }
}
