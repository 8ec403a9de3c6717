import { Module, type INestApplicationContext, type Provider } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { randomUUID } from 'node:crypto';
import { RedisModule, type RedisModuleOptions } from '../../libs/redis/src/index.js';

export const newPrefix = (): string => randomUUID().slice(0, 8);

/** An application with the library, in a namespace of its own unless `options` names one. */
export function startHotshelf(
  options: RedisModuleOptions,
  providers: Provider[] = [],
): Promise<INestApplicationContext> {
  @Module({ imports: [RedisModule.forRoot({ namespace: newPrefix(), ...options })], providers })
  class BenchModule {}
  return NestFactory.createApplicationContext(BenchModule, { logger: ['error', 'warn'] });
}
