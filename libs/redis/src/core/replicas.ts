import { Cluster, type Redis } from 'ioredis';
import { optionsOf, type RedisAddress } from './address.js';
import type { RedisClient } from './client.js';

/** The same servers, with reads sent to replicas. Undefined for one Redis, whose replicas nothing lists. */
export function replicasOf(address: RedisAddress): RedisAddress | undefined {
  const options = optionsOf(address);
  if ('cluster' in options) return { ...options, scaleReads: 'slave' };
  return options.sentinels ? { ...options, role: 'slave' } : undefined;
}

/** The replicas of a Cluster that this client sends reads to, and whose silence must therefore open its breaker. */
export function replicasReadBy(client: RedisClient): Redis[] {
  return client instanceof Cluster && client.options.scaleReads !== 'master' ? client.nodes('slave') : [];
}
