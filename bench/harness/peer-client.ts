import { Cluster, Redis } from 'ioredis';
import { parseRedisUrl } from '../../libs/redis/src/core/address.js';

/** Undefined unless the URL is a Cluster's. */
export function clusterNodes(url: string): { host: string; port: number }[] | undefined {
  const address = parseRedisUrl(url);
  return 'cluster' in address ? (address.cluster as { host: string; port: number }[]) : undefined;
}

/** A connected ioredis client with none of Hotshelf's settings, for one Redis or a Cluster. */
export async function peerClient(url: string, enableAutoPipelining = false): Promise<Redis | Cluster> {
  const [nodes, options] = [clusterNodes(url), { enableAutoPipelining, lazyConnect: true }];
  const client = nodes ? new Cluster(nodes, options) : new Redis(url, options);
  await client.connect();
  return client;
}
