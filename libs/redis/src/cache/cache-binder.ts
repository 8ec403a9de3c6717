import { Injectable, type OnModuleInit } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import type { InstanceWrapper } from '@nestjs/core/injector/instance-wrapper.js';
import { HotshelfError } from '../core/errors.js';
import { describeClass } from './classes.js';
import { BINDER, type Host } from './decorated-method.js';
import { TieredCache } from './tiered-cache.js';

/** One per application in this process. */
const running = new Set<CacheBinder>();
const unprovided = new WeakSet<Host>();

/**
 * Connects the instances that have decorated methods to their application's cache, and names them. Nest
 * injects it into what it constructs; what a factory returns has to be found.
 */
@Injectable()
export class CacheBinder implements OnModuleInit {
  readonly #names = new WeakMap<Host, string>();

  constructor(
    readonly cache: TieredCache,
    private readonly modules: ModulesContainer,
  ) {
    running.add(this);
    cache.redis.beforeClose(async () => void running.delete(this));
  }

  /** Undefined for an instance that no application provides. */
  static of(host: Host): CacheBinder | undefined {
    if (host[BINDER] instanceof CacheBinder) return host[BINDER];
    // Anything else there is a mock, from a testing module that fills in every missing provider.
    if (host[BINDER] || unprovided.has(host)) return undefined;
    for (const binder of running) binder.#bindSingletons();
    if (!host[BINDER]) unprovided.add(host);
    return host[BINDER];
  }

  onModuleInit(): void {
    this.#bindSingletons();
    for (const provider of this.#providers()) {
      if (!provider.isFactory || isSingleton(provider)) continue;
      this.#bindTransients(provider);
      this.#bindResultsOf(provider);
    }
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
    for (const provider of this.#providers()) {
      const host: unknown = provider.instance;
      if (provider.isAlias || !isHost(host) || !isSingleton(provider)) continue;
      const { id } = describeClass(Object.getPrototypeOf(host) as object);
      const token = provider.token === host.constructor ? '' : `${String(provider.name)}/`;
      let name = `${provider.host?.name}/${token}${id}`;
      while (taken.has(name)) name += '+';
      taken.add(name);
      this.#names.set(host, name);
      host[BINDER] = this;
    }
  }

  #bindTransients(provider: InstanceWrapper): void {
    for (const context of provider.getStaticTransientInstances()) {
      if (isHost(context?.instance)) context.instance[BINDER] = this;
    }
  }

  #bindResultsOf(provider: InstanceWrapper): void {
    const factory = provider.metatype as (...dependencies: unknown[]) => unknown;
    provider.metatype = async (...dependencies: unknown[]): Promise<unknown> => {
      const instance = await factory(...dependencies);
      if (isHost(instance)) instance[BINDER] = this;
      return instance;
    };
  }

  *#providers(): Iterable<InstanceWrapper> {
    for (const { providers, controllers, injectables } of this.modules.values()) {
      for (const kind of [providers, controllers, injectables]) yield* kind.values();
    }
  }
}

function isHost(instance: unknown): instance is Host {
  return typeof instance === 'object' && instance !== null && BINDER in instance;
}

function isSingleton(provider: InstanceWrapper): boolean {
  return !provider.isTransient && provider.isDependencyTreeStatic();
}
