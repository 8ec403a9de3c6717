import pg from 'pg';
import { Pool as HttpPool, type Dispatcher } from 'undici';

/** The running service that the scenarios share, with its catalog imported and its indexes built. */
export interface Shop {
  /** Product `n` has the handle `product-n`; see catalog.ts for the rest. */
  products: number;
  url: string;
  adminKey: string;
  jwtSecret: string;
  namespace: string;
  redisUrl: string;
  postgresUrl: string;
}

/** It reaches the contenders' processes through the environment. */
export function currentShop(): Shop {
  return JSON.parse(process.env.BENCH_SHOP!) as Shop;
}

export function postgresPool(): pg.Pool {
  return new pg.Pool({ connectionString: currentShop().postgresUrl, max: 8 }).on('error', () => {});
}

export interface Call {
  method?: Dispatcher.HttpMethod;
  headers?: Record<string, string>;
  body?: string;
  /** A replica's URL. Default: the first replica's. */
  replica?: string;
}

const connections = new Map<string, HttpPool>();

/** A request over kept-alive connections. Resolves to the parsed body, and throws unless it succeeded. */
export async function callShop<Body>(
  path: string,
  { method = 'GET', headers = {}, body, replica = currentShop().url }: Call = {},
): Promise<Body> {
  if (!connections.has(replica)) connections.set(replica, new HttpPool(replica, { connections: 64 }));
  const reply = await connections.get(replica)!.request({ path, method, headers, body });
  const text = await reply.body.text();
  if (reply.statusCode >= 300) throw new Error(`${method} ${path} gave ${reply.statusCode}: ${text}`);
  return (text ? JSON.parse(text) : undefined) as Body;
}
