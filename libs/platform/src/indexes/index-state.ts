import type { HeldLock, RedisConnection, RedisService } from '@hotshelf/redis';
import { saveState } from './index-state.lua.js';
import type { IndexState } from './index.types.js';

/** What all replicas know of one index. It is kept beside the index, so that both are lost together. */
export class IndexStateStore {
  readonly lockName: string;
  private readonly redis: RedisConnection;
  private readonly key: string;
  private readonly requestKey: string;

  constructor(redis: RedisService, name: string) {
    this.lockName = `index:${name}`;
    this.redis = redis.state;
    this.key = redis.keyspace('index').grouped(this.lockName);
    this.requestKey = redis.keyspace('index').grouped(this.lockName, 'requested');
  }

  async load(): Promise<IndexState> {
    const state = await this.stored();
    const incarnation = await this.redis.incarnation();
    return state?.incarnation === incarnation ? state : { incarnation };
  }

  /** Whichever server process it was written for, so not to be trusted for reads. */
  async stored(): Promise<IndexState | undefined> {
    const [text] = await this.redis.get([this.key]);
    return text ? (JSON.parse(text) as IndexState) : undefined;
  }

  async save(state: IndexState, { key: lock, fencingToken }: HeldLock): Promise<void> {
    if (await this.redis.run(saveState, { key: this.key, lock, fencingToken, state: JSON.stringify(state) }))
      return;
    throw new Error('The build lost its lock, and starts again.');
  }

  async requestRebuild(): Promise<void> {
    await this.redis.call((client) => client.set(this.requestKey, ''));
  }

  async isRebuildRequested(): Promise<boolean> {
    return (await this.redis.get([this.requestKey]))[0] !== null;
  }

  async takeRequest(): Promise<void> {
    await this.redis.unlink([this.requestKey]);
  }
}
