import { Injectable } from '@nestjs/common';
import { LockService, RedisService, StreamService, Workers } from '@hotshelf/redis';
import { Outbox } from '../outbox/outbox.js';
import { Routine } from '../workers/routine.js';
import { IndexKeeper } from './index-keeper.js';
import { IndexStateStore } from './index-state.js';
import type { IndexDefinition } from './index.types.js';
import { MirroredIndex } from './mirrored-index.js';

/** Never a dead letter: that would count as handled, and leave an index that is wrong yet trusted. */
const RETRIES = { maxAttempts: Number.MAX_SAFE_INTEGER, backoff: '100ms', claimAfter: '5s' } as const;
/** Leaves Postgres's pool to requests during an import. */
const CONCURRENCY = 2;

/** Keeps every Redis index in step with Postgres. */
@Injectable()
export class Indexes {
  private readonly kept = new Map<string, { state: IndexStateStore; routine: Routine }>();

  constructor(
    private readonly redis: RedisService,
    private readonly streams: StreamService,
    private readonly locks: LockService,
    private readonly outbox: Outbox,
    private readonly workers: Workers,
  ) {}

  /** Call it once per index, in a provider's constructor. */
  define<Row, Event>(definition: IndexDefinition<Row, Event>): MirroredIndex {
    const { name, follows } = definition;
    if (this.kept.has(name)) throw new Error(`Two indexes are named "${name}". Rename one.`);
    const state = new IndexStateStore(this.redis, name);
    const index = new MirroredIndex(state);

    this.streams.consume(follows, { group: name, concurrency: CONCURRENCY, ...RETRIES }, async (event) => {
      // Before the rows are read: a build that starts later scans a database that has this change.
      const copies = await index.copies();
      if (copies.length === 0) return;
      const rows = await definition.changed(event);
      await Promise.all(copies.map((copy) => definition.write(copy, rows)));
    });

    const keeper = new IndexKeeper(definition, state, this.locks, this.outbox);
    const routine = new Routine(`Index:${name}`, async (stopping) => {
      if (this.redis.state.isUp) await keeper.tend(stopping);
    });
    this.workers.add(routine.name, routine.run);
    this.kept.set(name, { state, routine });
    return index;
  }

  /** Asks whichever replica has workers to build every index again. Resolves to their names. */
  async rebuildAll(): Promise<string[]> {
    for (const { state, routine } of this.kept.values()) {
      await state.requestRebuild();
      routine.wake();
    }
    return [...this.kept.keys()];
  }
}
