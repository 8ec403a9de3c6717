// Preloaded into a replica. Counts the cache's hits and misses for each kind of list, and tells them on a port.
import { subscribe } from 'node:diagnostics_channel';
import { createServer } from 'node:http';
import { CACHE_CHANNEL, type CacheEvent } from '../../libs/redis/src/cache/cache-events.js';
import { LOOPBACK } from '../../tools/servers/ports.js';

export type ListKind = 'browse' | 'search' | 'counts';
export type ListReads = Record<ListKind, { hit: number; miss: number }>;

const noReads = (): ListReads => ({
  browse: { hit: 0, miss: 0 },
  search: { hit: 0, miss: 0 },
  counts: { hit: 0, miss: 0 },
});
let reads = noReads();

function kindOf(key: string): ListKind | undefined {
  if (key.startsWith('list:')) return key.includes('"q":') ? 'search' : 'browse';
  return key.startsWith('facet') || key === 'categories' ? 'counts' : undefined;
}

subscribe(CACHE_CHANNEL, (message) => {
  const { type, key } = message as CacheEvent;
  const kind = kindOf(key);
  if (kind && (type === 'hit' || type === 'miss')) reads[kind][type]++;
});

createServer((_request, response) => {
  response.end(JSON.stringify(reads));
  reads = noReads();
})
  .listen(Number(process.env.LIST_READS_PORT), LOOPBACK)
  .unref();
