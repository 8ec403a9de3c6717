import { Injectable, type OnModuleInit } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { HotshelfError } from '../core/errors.js';
import { CONSUMERS, type Host } from './stream-consumer.decorator.js';
import { StreamService } from './stream.service.js';

/** Finds the methods that carry `@StreamConsumer`. */
@Injectable()
export class ConsumerScanner implements OnModuleInit {
  constructor(
    private readonly modules: ModulesContainer,
    private readonly streams: StreamService,
  ) {}

  onModuleInit(): void {
    const hosts = new Set<Host>();
    for (const { providers, controllers } of this.modules.values()) {
      for (const provider of [...providers.values(), ...controllers.values()]) {
        const host = provider.instance as Host | undefined;
        if (!Array.isArray(host?.[CONSUMERS])) continue;
        if (provider.isTransient || !provider.isDependencyTreeStatic()) {
          throw new HotshelfError(
            'INVALID_OPTION',
            `@StreamConsumer needs a singleton, but ${String(provider.name)} is request-scoped or transient. Move the method to another provider.`,
          );
        }
        hosts.add(host);
      }
    }
    for (const host of hosts) {
      for (const { stream, options, method } of host[CONSUMERS]!) {
        this.streams.consume(stream, options, (payload, delivery) => host[method]!(payload, delivery));
      }
    }
  }
}
