import { isIP } from 'node:net';
import type { ClusterNode, ClusterOptions, RedisOptions } from 'ioredis';
import { HotshelfError } from './errors.js';

/** ioredis options (`sentinels` and `name` for Sentinel), or the seed nodes of a Cluster with its options. */
export type AddressOptions = RedisOptions | (ClusterOptions & { cluster: ClusterNode[] });

/** Where a Redis is: a URL as `parseRedisUrl` reads it, or options. */
export type RedisAddress = string | AddressOptions;

interface Endpoint {
  host: string;
  port: number;
}

// `URL` cannot read a list of hosts, and its errors carry the password.
const URL_PARTS =
  /^redis(?<tls>s)?(?:\+(?<topology>sentinel|cluster))?:\/\/(?:(?<username>[^:/?#]*)(?::(?<password>[^/?#]*))?@)?(?<hosts>[^/?#]*)\/?(?<path>[^?]*)(?:\?(?<query>.*))?$/is;
const ENDPOINT = /^(?:\[(?<ipv6>.+)\]|(?<name>[\w.-]+))(?::(?<port>\d+))?$/;
const REDIS_PORT = 6379;
const SENTINEL_PORT = 26_379;

/**
 * Reads `redis://user:password@host:port/db`, `redis+sentinel://user:password@host1,host2/master-name/db` or
 * `redis+cluster://user:password@host1,host2`. With `rediss` every connection uses TLS. No error quotes the URL.
 */
export function parseRedisUrl(url: string): AddressOptions {
  const parts = URL_PARTS.exec(url)?.groups;
  if (!parts) {
    throw invalid('must start with redis://, redis+sentinel:// or redis+cluster:// (rediss for TLS)');
  }
  const { hosts = '', path = '', query } = parts;
  if (path.includes('@') || (query?.includes('@') && !query.startsWith('sentinel'))) {
    throw invalid('has a /, ? or # in its user or password: write these as %2F, %3F and %23');
  }
  const topology = parts.topology?.toLowerCase();
  const nodes = hosts
    .split(',')
    .map((host) => endpoint(host, topology === 'sentinel' ? SENTINEL_PORT : REDIS_PORT));
  const access = {
    username: decode(parts.username),
    password: decode(parts.password),
    tls: parts.tls ? {} : undefined,
  };

  if (topology === 'sentinel') {
    const [name, db] = path.split(/\/(.*)/);
    if (!name) throw invalid("must end in the master's name, as in redis+sentinel://host:26379/mymaster");
    return {
      ...access,
      ...sentinelLogin(query, access),
      sentinels: nodes,
      name: decode(name),
      db: database(db),
      sentinelTLS: access.tls,
      enableTLSForSentinelMode: Boolean(access.tls),
    };
  }
  if (query) throw invalid('takes no options after a question mark');
  if (topology === 'cluster') {
    if (database(path) !== 0) throw invalid('names a database, but a Cluster has only database 0');
    // A certificate names the host, so the name must reach TLS unresolved.
    return { cluster: nodes, redisOptions: access, dnsLookup: (host, found) => found(null, host) };
  }
  if (nodes.length > 1)
    throw invalid('lists several hosts: start it with redis+sentinel:// or redis+cluster://');
  const [{ host, port }] = nodes as [Endpoint];
  // Hosts that serve many databases from one address choose the certificate by this name.
  const tls = access.tls && !isIP(host) ? { servername: host } : access.tls;
  return { ...access, host, port, db: database(path), tls };
}

export function optionsOf(address: RedisAddress): AddressOptions {
  return typeof address === 'object' ? address : parseRedisUrl(address);
}

function endpoint(text: string, defaultPort: number): Endpoint {
  const { ipv6, name, port = defaultPort } = ENDPOINT.exec(text)?.groups ?? {};
  const host = ipv6 && isIP(ipv6) === 6 ? ipv6 : name;
  if (host && Number(port) >= 1 && Number(port) <= 65_535) return { host, port: Number(port) };
  throw invalid('must give each host as name, name:port or [IPv6]:port, with a port from 1 to 65535');
}

function database(text = ''): number {
  if (/^\d{0,9}$/.test(text)) return Number(text);
  throw invalid('must give its database as a number, as in redis://host:6379/0');
}

/** The sentinels take the master's login, unless the URL gives them one of their own, which may be empty. */
function sentinelLogin(query: string | undefined, { username, password }: RedisOptions): RedisOptions {
  if (!query) return { sentinelUsername: username, sentinelPassword: password };
  const options = query.split('&').map((option) => {
    const [, name, value] = /^(sentinelUsername|sentinelPassword)=(.*)$/s.exec(option) ?? [];
    if (!name) throw invalid('takes only sentinelUsername= and sentinelPassword= after a question mark');
    return [name, decode(value)];
  });
  return Object.fromEntries(options) as RedisOptions;
}

function decode(text = ''): string | undefined {
  try {
    return decodeURIComponent(text) || undefined;
  } catch {
    throw invalid('has a % that starts no escape: write it as %25');
  }
}

function invalid(problem: string): HotshelfError {
  return new HotshelfError('INVALID_OPTION', `The Redis URL ${problem}.`);
}
