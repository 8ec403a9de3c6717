import proxyAddr from '@fastify/proxy-addr';
import { LRUCache } from 'lru-cache';

const REMEMBERED_PROXIES = 1000;

/**
 * Fastify's `trustProxy` for these addresses and ranges. Given the list itself, Fastify would parse the same few
 * proxies' addresses anew for each request.
 */
export function trustProxies(ranges: string[]): false | ((address: string, hop: number) => boolean) {
  if (ranges.length === 0) return false;
  const isInRanges = proxyAddr.compile(ranges);
  const known = new LRUCache<string, true>({ max: REMEMBERED_PROXIES });
  return (address, hop) => {
    if (known.has(address)) return true;
    const isTrusted = isInRanges(address, hop);
    if (isTrusted) known.set(address, true);
    return isTrusted;
  };
}
