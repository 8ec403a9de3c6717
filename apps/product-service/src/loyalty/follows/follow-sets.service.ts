import { ifRedisIsDown } from '@hotshelf/platform';
import { type Keyspace, RedisService, toMs } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { readSet, storeSet, testSet } from './follow-sets.lua.js';

/** Whom a shopper followed at one moment. */
export interface Revision {
  shopperId: string;
  revision: string;
}

const TTL_MS = toMs('1h');
/** No shopper's id can hold a NUL. */
const MARK = '\0';

/**
 * Each shopper's follows as a Redis set. A set answers only for the revision that it was built from, so it needs
 * no invalidation: one that is old, missing or out of reach gives null. Each call uses one key, as a Cluster needs.
 */
@Injectable()
export class FollowSets {
  private readonly keyspace: Keyspace;

  constructor(private readonly redis: RedisService) {
    this.keyspace = redis.keyspace('following');
  }

  async store(list: Revision, ids: string[]): Promise<void> {
    await this.redis.cache
      .runNow(storeSet, { ...this.locate(list), ids, ttlMs: TTL_MS })
      .catch(ifRedisIsDown(null));
  }

  async members(list: Revision): Promise<string[] | null> {
    const members = await this.redis.cache.runNow(readSet, this.locate(list)).catch(ifRedisIsDown(null));
    return members && members.filter((member) => !member.startsWith(MARK));
  }

  async intersect(list: Revision, ids: string[]): Promise<string[] | null> {
    if (ids.length === 0) return [];
    const held = await this.redis.cache
      .runNow(testSet, { ...this.locate(list), ids })
      .catch(ifRedisIsDown(null));
    return held && ids.filter((_, index) => held[index] === 1);
  }

  private locate({ shopperId, revision }: Revision): { set: string; mark: string } {
    return { set: this.keyspace.key(shopperId), mark: MARK + revision };
  }
}
