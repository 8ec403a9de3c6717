import { isRedisUnavailable } from '@hotshelf/redis';
import type { IndexStateStore } from './index-state.js';
import type { IndexState } from './index.types.js';

/** What a feature holds of its index. */
export class MirroredIndex {
  private live: IndexState['live'];

  constructor(private readonly state: IndexStateStore) {}

  /** Undefined when there is no complete copy or Redis is down. The caller then asks Postgres. */
  async read<Answer>(query: (copy: string) => Promise<Answer>): Promise<Answer | undefined> {
    try {
      let live = this.live ?? (await this.state.load()).live;
      while (live) {
        const answer = await query(live.copy);
        // Checked afterwards: a flush or a switch of copies just before the query would go unseen otherwise.
        this.live = (await this.state.load()).live;
        if (this.live?.build === live.build) return answer;
        live = this.live;
      }
    } catch (error) {
      if (!isRedisUnavailable(error)) throw error;
    }
    return undefined;
  }

  /** Where a write must go: the copy that serves, and the one being built. */
  async copies(): Promise<string[]> {
    // Another replica may have learnt of a failover first, and be building a copy that this one would not trust.
    const state = await this.state.stored();
    return [state?.live?.copy, state?.building].filter((copy) => copy !== undefined);
  }
}
