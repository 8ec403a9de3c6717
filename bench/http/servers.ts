import { fork } from 'node:child_process';
import { nextMessage } from '../harness/next-message.js';
import { scrape } from '../shop/metrics.js';
import { startReplica } from '../shop/replica.js';
import { currentShop } from '../shop/shop.js';
import { ORIGIN } from './load.js';
import type { StackName } from './stacks.js';

/** Totals since a server started. */
export interface Usage {
  cpuUs: number;
  /** Reads that missed the cache. */
  loads: number;
}

export interface Server {
  url: string;
  usage(): Promise<Usage>;
  stop(): unknown;
}

export async function startStack(name: StackName, redisUrl: string): Promise<Server> {
  const child = fork(new URL('stack-process.js', import.meta.url), [name, redisUrl]);
  return {
    url: await nextMessage<string>(child),
    usage: () => {
      child.send('usage');
      return nextMessage<Usage>(child);
    },
    stop: () => child.disconnect(),
  };
}

/** A replica of the shop, with its default logging and with CORS. */
export async function startService(): Promise<Server> {
  const replica = await startReplica(currentShop(), { LOG_LEVEL: 'log', CORS_ORIGINS: ORIGIN });
  return {
    ...replica,
    usage: async () => {
      const sumOf = await scrape(replica.url);
      return {
        cpuUs: sumOf('process_cpu_seconds_total') * 1e6,
        loads: sumOf('hotshelf_cache_reads_total{tier="loader"}'),
      };
    },
  };
}
