import {
  Logger,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
  type OnModuleInit,
} from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { setMaxListeners } from 'node:events';
import { Deferred } from './deferred.js';
import { toMs, type Duration } from './duration.js';

export interface WorkersOptions {
  /** `false` starts no background work in this process: no consumers, no queue workers. Default: `true`. */
  workers?: boolean | undefined;
  /** How long work in hand gets to finish at shutdown. Default: `'10s'`. */
  shutdownGrace?: Duration | undefined;
}

/** Runs until `stopping` is aborted, finishes what it has in hand, and then resolves. */
export type Work = (stopping: AbortSignal) => Promise<void>;

/** The life of all background work: it starts when bootstrap has ended, and stops while Redis is still there. */
export class Workers implements OnModuleInit, BeforeApplicationShutdown {
  readonly isEnabled: boolean;
  /** How long work in hand gets to finish at shutdown. */
  readonly graceMs: number;
  readonly #bootstrapped = new Deferred<void>();
  readonly #stopping = new AbortController();
  readonly #running = new Set<Promise<void>>();

  constructor(
    private readonly modules: ModulesContainer,
    { workers = true, shutdownGrace = '10s' }: WorkersOptions,
  ) {
    this.isEnabled = workers;
    this.graceMs = toMs(shutdownGrace);
    setMaxListeners(0, this.#stopping.signal);
  }

  /** May be called at any time. The work must survive outages by itself: it is not started again. */
  add(name: string, work: Work): void {
    if (!this.isEnabled) return;
    const { signal } = this.#stopping;
    const running = this.#bootstrapped.promise
      .then(() => (signal.aborted ? undefined : work(signal)))
      .catch((error: unknown) => Logger.error(error, name))
      .finally(() => this.#running.delete(running));
    this.#running.add(running);
  }

  /** Nest has no hook for the end of bootstrap. But a module's own hook runs after those of its providers. */
  onModuleInit(): void {
    const hosts = [...this.modules.values()]
      .map((module) => module.getProviderByKey<Partial<OnApplicationBootstrap>>(module.metatype))
      .filter((host) => host?.instance && host.isDependencyTreeStatic());
    let unfinished = hosts.length;
    for (const { instance } of hosts) {
      const hook = instance.onApplicationBootstrap?.bind(instance);
      instance.onApplicationBootstrap = async (): Promise<void> => {
        await hook?.();
        if (--unfinished === 0) this.#bootstrapped.resolve();
      };
    }
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.#stopping.abort();
    this.#bootstrapped.resolve();
    const deadline = new Deferred<void>();
    const timer = setTimeout(deadline.resolve, this.graceMs);
    await Promise.race([Promise.all(this.#running), deadline.promise]);
    clearTimeout(timer);
  }
}
