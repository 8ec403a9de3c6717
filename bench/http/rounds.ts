import type { Redis } from 'ioredis';
import assert from 'node:assert/strict';
import { median } from '../harness/percentile.js';
import type { Load } from './load.js';
import type { Server } from './servers.js';

const WARM_UP_MS = 1000;
const ROUND_MS = 700;
const ROUNDS = 7;

export interface Contestant {
  server: Server;
  load: Load;
  /** How many of its cache entries may expire in a round. Any other miss fails the run. */
  expiries?: number;
}

/** Requests a second, and the CPU time of each process per request. */
export interface Figures {
  rate: number;
  nodeUs: number;
  redisUs: number;
  loadUs: number;
}

/** Loads the contestants in turn, round after round, and gives each one's medians. */
export async function measure<Name extends string>(
  contestants: Record<Name, Contestant>,
  redis: Redis,
): Promise<Record<Name, Figures>> {
  const entries = Object.entries<Contestant>(contestants).map(([name, contestant]) => ({
    name,
    contestant,
    rounds: [] as Figures[],
  }));
  for (const { contestant } of entries) await contestant.load.run(WARM_UP_MS);
  for (let count = 0; count < ROUNDS; count++) {
    for (const { name, contestant, rounds } of entries) rounds.push(await round(name, contestant, redis));
  }
  return Object.fromEntries(entries.map(({ name, rounds }) => [name, medians(rounds)])) as Record<
    Name,
    Figures
  >;
}

async function round(
  name: string,
  { server, load, expiries = 0 }: Contestant,
  redis: Redis,
): Promise<Figures> {
  const [before, redisBeforeUs, loadBefore] = [await server.usage(), await cpuUs(redis), process.cpuUsage()];
  const { requests, elapsedMs } = await load.run(ROUND_MS);
  const [{ user, system }, redisUs, after] = [
    process.cpuUsage(loadBefore),
    await cpuUs(redis),
    await server.usage(),
  ];
  assert.ok(after.loads - before.loads <= expiries, `${name} missed its cache`);
  return {
    rate: (requests / elapsedMs) * 1000,
    nodeUs: (after.cpuUs - before.cpuUs) / requests,
    redisUs: (redisUs - redisBeforeUs) / requests,
    loadUs: (user + system) / requests,
  };
}

async function cpuUs(redis: Redis): Promise<number> {
  const seconds = (await redis.info('cpu')).matchAll(/^used_cpu_(?:sys|user):(\S+)/gm);
  return [...seconds].reduce((sum, [, value]) => sum + Number(value) * 1e6, 0);
}

function medians(rounds: Figures[]): Figures {
  const of = (figure: keyof Figures): number => median(rounds.map((figures) => figures[figure]));
  return { rate: of('rate'), nodeUs: of('nodeUs'), redisUs: of('redisUs'), loadUs: of('loadUs') };
}
