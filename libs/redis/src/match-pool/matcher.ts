import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RedisConnection } from '../core/connection.js';
import type { Keyspace } from '../core/keys.js';
import { OutageLog } from '../core/outage-log.js';
import type { LockService } from '../lock/lock.service.js';
import type { HeldLock } from '../lock/lock.types.js';
import { claim } from './claim.lua.js';
import type { Match, StoreMatches } from './match-pool.types.js';
import { poolKeys, type PoolKeys } from './pool-keys.js';
import type { PoolSettings } from './pool-settings.js';
import type { Schedule, Turn } from './schedule.js';

const POLL_MS = 100;
const RETRY_MS = 1000;

export function parseMatch<Data>(pool: string, json: string): Match<Data> {
  return { ...(JSON.parse(json) as Omit<Match<Data>, 'pool'>), pool };
}

/** The workers' side of a family of pools: takes those that are due, and makes a pass over each under its lease. */
export class Matcher<Data> {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keyspace: Keyspace,
    private readonly locks: LockService,
    private readonly schedule: Schedule,
    private readonly settings: PoolSettings,
  ) {}

  async run(store: StoreMatches<Data>, stopping: AbortSignal): Promise<void> {
    const log = new OutageLog(`MatchPool:${this.settings.name}`);
    while (!stopping.aborted) {
      try {
        if (await this.tick(store)) {
          log.worked();
          continue;
        }
      } catch (error) {
        log.failed(error);
      }
      await sleep(POLL_MS);
    }
  }

  async tick(store: StoreMatches<Data>): Promise<boolean> {
    const turns = await this.schedule.takeDue();
    const results = await Promise.allSettled(turns.map((turn) => this.#take(turn, store)));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    return results.some((result) => result.status === 'fulfilled' && result.value);
  }

  /** False if another worker has the pool. */
  async #take(turn: Turn, store: StoreMatches<Data>): Promise<boolean> {
    const keys = poolKeys(this.keyspace, this.settings.name, turn.pool);
    const lock = await this.locks.tryAcquire(keys.lockName, { ttl: this.settings.lease });
    let restMs = lock ? RETRY_MS : POLL_MS;
    try {
      if (lock) restMs = await this.#pass(turn.pool, keys, lock, store);
    } finally {
      await lock?.release();
      await turn.end(restMs);
    }
    return lock !== undefined;
  }

  /** Tries each ticket once as an anchor. Resolves to how long nothing can change unless a ticket joins. */
  async #pass(pool: string, keys: PoolKeys, lock: HeldLock, store: StoreMatches<Data>): Promise<number> {
    const input = { ...keys, ...this.settings, lock: lock.key, fencingToken: lock.fencingToken };
    let progress = { fromUs: 0, untilUs: 0 };
    let restMs = Infinity;
    for (;;) {
      const step = await this.redis.runNow(claim, { ...input, ...progress, uuid: randomUUID() });
      if (!step) return 0;
      const [unconfirmed, fromUs, untilUs, widensInMs, expiresInMs] = step;
      if (unconfirmed.length > 0) {
        const matches = unconfirmed.map((json) => parseMatch<Data>(pool, json));
        const ids = matches.map(({ id }) => id);
        await store(matches);
        await this.redis.call((client) => client.hdel(keys.matches, ...ids));
      }
      if (expiresInMs < 0) return Infinity;
      if (widensInMs >= 0) restMs = Math.min(restMs, Math.max(widensInMs, POLL_MS));
      if (fromUs > untilUs) return Math.min(restMs, expiresInMs);
      progress = { fromUs, untilUs };
    }
  }
}
