import { Logger } from '@nestjs/common';
import type { HeldLock, LockService } from '@hotshelf/redis';
import type { Outbox } from '../outbox/outbox.js';
import type { IndexStateStore } from './index-state.js';
import type { IndexDefinition, IndexState } from './index.types.js';

type Trouble = 'missing' | 'damaged' | 'interrupted' | 'requested';

const MIN_COUNT_INTERVAL_MS = 3000;
/** Counting a large table is slow, so it gets at most this share of the time. */
const COUNT_SHARE = 0.01;
/** How soon after its replica dies a build is taken over. */
const LOCK_TTL = '5s';

/** Notices that an index is missing, partial or from the past, and builds it again beside the live copy. */
export class IndexKeeper {
  private readonly logger: Logger;
  private nextCountAt = performance.now() + MIN_COUNT_INTERVAL_MS;
  private incarnation: string | undefined;

  constructor(
    private readonly definition: IndexDefinition<unknown, unknown>,
    private readonly state: IndexStateStore,
    private readonly locks: LockService,
    private readonly outbox: Outbox,
  ) {
    this.logger = new Logger(`Index:${definition.name}`);
  }

  /** One look, and a whole rebuild if it finds trouble and no other replica is at it. */
  async tend(stopping: AbortSignal): Promise<void> {
    const seen = await this.state.load();
    await this.noticeFailover(seen);
    const trouble = await this.troubleWith(seen);
    const lock = trouble && (await this.locks.tryAcquire(this.state.lockName, { ttl: LOCK_TTL }));
    if (!lock) return;
    try {
      const current = await this.state.load();
      // Otherwise another replica has just finished.
      if (current.live?.build !== seen.live?.build) return;
      const live = trouble === 'damaged' ? undefined : current.live;
      await this.rebuild({ incarnation: current.incarnation, live }, lock, stopping);
      if (!stopping.aborted) this.logger.log(`Built from Postgres (${trouble}).`);
    } finally {
      await lock.release();
    }
  }

  /** A build that began while this process still handled events on the old master may lack their changes. */
  private async noticeFailover({ incarnation, live, building }: IndexState): Promise<void> {
    const hasMoved = incarnation !== (this.incarnation ?? incarnation);
    if (hasMoved && (live ?? building)) await this.state.requestRebuild();
    this.incarnation = incarnation;
  }

  private async troubleWith({ live, building }: IndexState): Promise<Trouble | undefined> {
    if (!live) return 'missing';
    if (building) return 'interrupted';
    const size = await this.definition.size(live.copy);
    if (size === undefined || (await this.disagreesWithPostgres(live.copy))) return 'damaged';
    return (await this.state.isRebuildRequested()) ? 'requested' : undefined;
  }

  /** The counts can be compared only while no change is on its way. */
  private async disagreesWithPostgres(copy: string): Promise<boolean> {
    const startedAt = performance.now();
    const isQuiet = async (): Promise<boolean> => !(await this.outbox.hasUnsettled(this.definition.follows));
    if (startedAt < this.nextCountAt || !(await isQuiet())) return false;
    const size = await this.definition.size(copy);
    // Also after a failure: a count that runs into the statement timeout must not be repeated at once.
    const count = await this.definition.count().finally(() => {
      this.nextCountAt =
        startedAt + Math.max(MIN_COUNT_INTERVAL_MS, (performance.now() - startedAt) / COUNT_SHARE);
    });
    return size !== count && (await isQuiet()) && size === (await this.definition.size(copy));
  }

  /**
   * Events are written to the new copy from before the scan begins, so a change is in the scan or in an event,
   * and versions settle which of the two stands.
   */
  private async rebuild(
    { incarnation, live }: IndexState,
    lock: HeldLock,
    stopping: AbortSignal,
  ): Promise<void> {
    const [first, second] = [`${this.definition.name}-a`, `${this.definition.name}-b`];
    const [copy, other] = live?.copy === first ? [second, first] : [first, second];
    await this.state.save({ incarnation, live }, lock);
    await this.definition.clear(copy);
    await this.state.save({ incarnation, live, building: copy }, lock);
    await this.state.takeRequest();
    for await (const rows of this.definition.scan()) {
      if (stopping.aborted) return;
      lock.signal.throwIfAborted();
      await this.definition.write(copy, rows);
    }
    await this.state.save({ incarnation, live: { copy, build: lock.fencingToken } }, lock);
    await this.definition.clear(other);
  }
}
