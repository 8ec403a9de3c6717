import { Module, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import {
  CacheService,
  createRedisClient,
  RedisModule,
  RedisService,
  type RedisModuleOptions,
} from '@hotshelf/redis';
import { Cluster, type Redis } from 'ioredis';
import { mkdirSync, rmSync } from 'node:fs';
import { onTestFinished, vi } from 'vitest';
import { sharedAdminUrl, sharedRedisUrl, uniqueNamespace } from '../support/redis.js';
import { scratchPath } from '../support/scratch.js';

/** Options for replicas that share a namespace of their own. */
export const deployment = (options: Partial<RedisModuleOptions> = {}) => ({
  url: sharedRedisUrl(),
  namespace: uniqueNamespace(),
  ...options,
});

function rootModule(options: RedisModuleOptions, metadata: ModuleMetadata) {
  @Module({ ...metadata, imports: [...(metadata.imports ?? []), RedisModule.forRoot(options)] })
  class AppModule {}
  return AppModule;
}

const quiet = { logger: false, abortOnError: false } as const;

/** An application without HTTP, closed when the test ends. */
export async function startReplica(
  options: RedisModuleOptions = deployment(),
  metadata: ModuleMetadata = {},
) {
  const app = await NestFactory.createApplicationContext(rootModule(options, metadata), quiet);
  onTestFinished(() => app.close());
  return { app, cache: app.get(CacheService), redis: app.get(RedisService) };
}

export const SERVERS = ['fastify', 'express'] as const;

/** An application that listens on loopback, closed when the test ends. */
export async function startHttp(
  server: (typeof SERVERS)[number],
  options: RedisModuleOptions,
  metadata: ModuleMetadata,
  { trustProxy = false } = {},
) {
  const adapter = server === 'fastify' ? new FastifyAdapter({ trustProxy }) : new ExpressAdapter();
  if (adapter instanceof ExpressAdapter) adapter.set('trust proxy', trustProxy);
  const app = await NestFactory.create(rootModule(options, metadata), adapter, {
    ...quiet,
    forceCloseConnections: true,
  });
  onTestFinished(() => app.close());
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();
  return { app, url, fetch: (path: string, init?: RequestInit) => fetch(url + path, init) };
}

async function keysOnEveryMaster(cluster: Cluster, pattern: string) {
  await cluster.ping();
  return (await Promise.all(cluster.nodes('master').map((master) => master.keys(pattern)))).flat();
}

/** A plain connection, for looking at Redis from outside. */
export function inspect(url = sharedAdminUrl()) {
  const client = createRedisClient(url, { disconnectTimeout: 0 }) as Redis;
  client.on('error', () => {});
  if (client instanceof Cluster) client.keys = (pattern: string) => keysOnEveryMaster(client, pattern);
  onTestFinished(() => client.disconnect());
  return client;
}

export const eventually = <T>(check: () => T | Promise<T>) =>
  vi.waitFor(check, { timeout: 15_000, interval: 10 });

/** An empty folder, deleted when the test ends. */
export function scratchFolder() {
  const folder = scratchPath();
  mkdirSync(folder);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}
