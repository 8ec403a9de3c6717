import { Batcher } from '../core/batcher.js';
import type { RedisConnection } from '../core/connection.js';
import { toMs } from '../core/duration.js';
import type { Keyspace } from '../core/keys.js';
import type { PoolSettings } from './pool-settings.js';
import { putBack, takeDue, wake } from './schedule.lua.js';

const POOLS_PER_TICK = 16;
const WAKES_PER_CALL = 256;

/** A worker's turn at a pool. If it is never ended, the pool is due again after one lease. */
export interface Turn {
  pool: string;
  /** With `Infinity`, the pool leaves the schedule. */
  end(restMs: number): Promise<unknown>;
}

/** The pools in use, in a sorted set by when each next needs a worker. */
export class Schedule {
  readonly #key: string;
  readonly #leaseMs: number;
  readonly #admissions: Batcher<string, string[]>;
  readonly #wakes: Batcher<string, string[]>;

  constructor(
    private readonly redis: RedisConnection,
    keyspace: Keyspace,
    { name, lease, maxPools }: PoolSettings,
  ) {
    this.#key = keyspace.key(name, 'schedule');
    this.#leaseMs = toMs(lease);
    this.#admissions = this.#waker(maxPools);
    this.#wakes = this.#waker(Number.MAX_SAFE_INTEGER);
  }

  /** Lists a pool, unless it is new and there are too many. */
  admit(pool: string): Promise<boolean> {
    return this.#admissions.add(0, pool, (refused) => !refused.includes(pool));
  }

  /** Makes an admitted pool due, even if a worker has found it empty and dropped it since. */
  wake(pool: string): Promise<void> {
    return this.#wakes.add(0, pool, () => {});
  }

  async takeDue(): Promise<Turn[]> {
    const schedule = this.#key;
    const input = { schedule, count: POOLS_PER_TICK, hideMs: this.#leaseMs };
    const [hiddenUntilUs, pools] = await this.redis.runNow(takeDue, input);
    return pools.map((pool) => ({
      pool,
      end: (restMs) =>
        this.redis.run(putBack, {
          schedule,
          pool,
          hiddenUntilUs,
          restMs: restMs === Infinity ? -1 : restMs,
        }),
    }));
  }

  #waker(maxPools: number): Batcher<string, string[]> {
    return new Batcher(
      (pools) => this.redis.runNow(wake, { schedule: this.#key, pools: [...new Set(pools)], maxPools }),
      WAKES_PER_CALL,
    );
  }
}
