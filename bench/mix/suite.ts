// A storefront's traffic on two replicas, under each kind of write, and with the cache off.
import { freePort, LOOPBACK } from '../../tools/servers/ports.js';
import { queryOnce } from '../../tools/servers/postgres.js';
import { printTable } from '../../tools/table.js';
import { percentile } from '../harness/percentile.js';
import { verdict } from '../harness/verdict.js';
import { addProduct, changePrice, changeStock, type Write } from '../shop/admin-writes.js';
import { flatOut, forSeconds } from '../shop/latencies.js';
import { startReplica, type Replica } from '../shop/replica.js';
import { currentShop } from '../shop/shop.js';
import { startShop, stopFirstReplica } from '../shop/start-shop.js';
import { storefrontMix } from '../shop/storefront-mix.js';
import type { ListKind, ListReads } from './list-reads.js';

const PRODUCTS = 100_000;
const CALLERS = 64;
const WARM_UP_SECONDS = 18;
const RUN_SECONDS = 5;
const EVERY_WRITE = [changePrice, changeStock, addProduct];
/** A list cache that writes had emptied would answer next to nothing. */
const MIN_HIT_RATE = 0.8;

interface CountingReplica extends Replica {
  /** Those since the last call. */
  takeListReads(): Promise<ListReads>;
}

interface Run {
  perSecond: number;
  latenciesMs: number[];
  queries: number;
  hitRate: (kind: ListKind) => number;
}

export async function observe(redisUrl: string): Promise<void> {
  const stopShop = await startShop(redisUrl, PRODUCTS);
  try {
    await stopFirstReplica();
    await compareMixes();
  } finally {
    await stopShop();
  }
}

async function compareMixes(): Promise<void> {
  await queryOnce(currentShop().postgresUrl, 'CREATE EXTENSION IF NOT EXISTS pg_stat_statements');
  const runs = new Map<string, Run>();
  await onTwoReplicas('on', async (replicas) => {
    await run(replicas, [], WARM_UP_SECONDS);
    runs.set('No writes', await run(replicas, []));
    runs.set('1% price changes', await run(replicas, [changePrice]));
    runs.set('1% stock changes', await run(replicas, [changeStock]));
    runs.set('1% new products', await run(replicas, [addProduct]));
    runs.set('1% of all three', await run(replicas, EVERY_WRITE));
  });
  await onTwoReplicas('off', async (replicas) => {
    await run(replicas, EVERY_WRITE, 2);
    runs.set('The same, CACHE=off', await run(replicas, EVERY_WRITE));
  });
  report(runs);
}

async function onTwoReplicas(
  cache: 'on' | 'off',
  work: (two: CountingReplica[]) => Promise<void>,
): Promise<void> {
  const replicas = await Promise.all([startCountingReplica(cache), startCountingReplica(cache)]);
  await work(replicas).finally(() => Promise.all(replicas.map((replica) => replica.stop())));
}

async function startCountingReplica(cache: 'on' | 'off'): Promise<CountingReplica> {
  const port = await freePort();
  const replica = await startReplica(currentShop(), {
    CACHE: cache,
    NODE_OPTIONS: `--import ${new URL('list-reads.js', import.meta.url).href}`,
    LIST_READS_PORT: String(port),
  });
  const takeListReads = async (): Promise<ListReads> =>
    (await (await fetch(`http://${LOOPBACK}:${port}`)).json()) as ListReads;
  return { ...replica, takeListReads };
}

/** Each run has requests of its own, so that none repeats what another has just cached. */
let seed = 100;

async function run(replicas: CountingReplica[], writes: Write[], seconds = RUN_SECONDS): Promise<Run> {
  const { postgresUrl } = currentShop();
  const send = await storefrontMix(
    replicas.map(({ url }) => url),
    { writes, seed: (seed += 2) },
  );
  const takeListReads = (): Promise<ListReads[]> => Promise.all(replicas.map((one) => one.takeListReads()));
  await takeListReads();
  await queryOnce(postgresUrl, 'SELECT pg_stat_statements_reset()');

  const startedAt = performance.now();
  const latenciesMs = await flatOut(send, CALLERS, forSeconds(seconds));
  const perSecond = (latenciesMs.length * 1000) / (performance.now() - startedAt);

  // Postgres's own count, so BEGIN, COMMIT, SET and the workers' statements are all in it.
  const [counted] = await queryOnce(
    postgresUrl,
    'SELECT sum(calls)::integer AS queries FROM pg_stat_statements',
  );
  const reads = await takeListReads();
  const total = (kind: ListKind, type: 'hit' | 'miss'): number =>
    reads.reduce((sum, one) => sum + one[kind][type], 0);
  return {
    perSecond,
    latenciesMs,
    queries: counted!.queries as number,
    hitRate: (kind) => total(kind, 'hit') / (total(kind, 'hit') + total(kind, 'miss')),
  };
}

function report(runs: Map<string, Run>): void {
  const percent = (share: number): string => (Number.isNaN(share) ? '' : `${(share * 100).toFixed(0)}%`);
  printTable(
    [
      `The storefront mix (${CALLERS} at a time)`,
      'Per second',
      'p50',
      'p99',
      'Queries per 1,000',
      'Hits: category lists',
      'Searches',
      'Facets',
    ],
    [...runs].map(([name, { perSecond, latenciesMs, queries, hitRate }]) => [
      name,
      Math.round(perSecond).toLocaleString('en'),
      ...[0.5, 0.99].map((share) => `${percentile(latenciesMs, share).toFixed(1)} ms`),
      Math.round((queries * 1000) / latenciesMs.length).toLocaleString('en'),
      ...(['browse', 'search', 'counts'] as const).map((kind) => percent(hitRate(kind))),
    ]),
  );
  const [cached, uncached] = [...runs.values()].slice(-2) as [Run, Run];
  const hitRate = cached.hitRate('browse');
  console.log(
    `\nThe cache gives ${(cached.perSecond / uncached.perSecond).toFixed(1)}x the throughput. Under all three writes, ` +
      `${percent(hitRate)} of category lists are hits (target ${percent(MIN_HIT_RATE)}: ${verdict(hitRate >= MIN_HIT_RATE)}).`,
  );
}
