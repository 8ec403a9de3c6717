import ipaddr from 'ipaddr.js';
import type { LimitedRequest } from './rate-limit.types.js';

/**
 * Who sent a request, as the HTTP server sees it through the proxies it trusts. An IPv6 client owns a
 * whole network, so it is named by its /64.
 */
export function clientAddress({ ip = '' }: Pick<LimitedRequest, 'ip'>): string {
  if (!ip.includes(':')) return ip;
  const host = /^\[(.*)\](?::\d+)?$/.exec(ip)?.[1] ?? /^([\d.]+):\d+$/.exec(ip)?.[1] ?? ip;
  if (!ipaddr.isValid(host)) return ip;
  const address = ipaddr.process(host);
  if (address.kind() === 'ipv4') return address.toString();
  return `${ipaddr.IPv6.networkAddressFromCIDR(`${address.toString()}/64`).toString()}/64`;
}
