import { channel } from 'node:diagnostics_channel';

/** The `diagnostics_channel` on which every `CacheEvent` is published. */
export const CACHE_CHANNEL = 'hotshelf:cache';

export type CacheEvent =
  | { type: 'hit'; key: string; tier: 'memory' | 'redis' }
  | { type: 'miss'; key: string }
  | { type: 'load'; key: string; durationMs: number }
  | { type: 'error'; key: string; source: 'loader' | 'redis'; error: unknown };

export const cacheEvents: { readonly hasSubscribers: boolean; publish(event: CacheEvent): void } =
  channel(CACHE_CHANNEL);
