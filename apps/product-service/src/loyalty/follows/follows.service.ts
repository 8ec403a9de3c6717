import { Database, Problem } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import { FollowSets, type Revision } from './follow-sets.service.js';

export const MAX_FOLLOWS = 1000;

// It also locks the list, so that follows sent together cannot pass the cap.
const REVISE = `
  INSERT INTO follow_lists (shopper_id) VALUES ($1)
  ON CONFLICT (shopper_id) DO UPDATE SET revision = excluded.revision`;

// One statement, so that the revision and the ids are of the same moment.
const LOAD = `
  SELECT revision, array(SELECT followed_id FROM follows WHERE shopper_id = $1) AS ids
  FROM follow_lists WHERE shopper_id = $1`;

@Injectable()
export class FollowsService {
  constructor(
    private readonly database: Database,
    private readonly sets: FollowSets,
  ) {}

  /** Any id may be followed: the service has no list of shoppers, and a refusal would reveal who is one. */
  async follow(shopperId: string, followedId: string): Promise<void> {
    if (followedId === shopperId) {
      throw Problem.invalid([{ field: 'shopperId', message: 'is your own; you can only follow others' }]);
    }
    await this.database.transaction(async (manager) => {
      await manager.query(REVISE, [shopperId]);
      await manager.query('INSERT INTO follows VALUES ($1, $2) ON CONFLICT DO NOTHING', [
        shopperId,
        followedId,
      ]);
      const [{ count }] = await manager.query<[{ count: number }]>(
        'SELECT count(*) FROM follows WHERE shopper_id = $1',
        [shopperId],
      );
      if (count > MAX_FOLLOWS) {
        throw new Problem(
          409,
          'too_many_follows',
          `You can follow at most ${MAX_FOLLOWS} shoppers. Unfollow one first.`,
        );
      }
    });
  }

  async unfollow(shopperId: string, followedId: string): Promise<void> {
    await this.database.transaction(async (manager) => {
      await manager.query(REVISE, [shopperId]);
      await manager.query('DELETE FROM follows WHERE shopper_id = $1 AND followed_id = $2', [
        shopperId,
        followedId,
      ]);
    });
  }

  async following(shopperId: string): Promise<string[]> {
    const rows = await this.database.query<{ id: string }>(
      'SELECT followed_id AS id FROM follows WHERE shopper_id = $1',
      [shopperId],
    );
    return rows.map(({ id }) => id);
  }

  /** Those whom both follow. */
  async mutual(shopperId: string, otherId: string): Promise<string[]> {
    const lists = await this.database.query<Revision>(
      'SELECT shopper_id AS "shopperId", revision FROM follow_lists WHERE shopper_id IN ($1, $2)',
      [shopperId, otherId],
    );
    const [mine, theirs] = [shopperId, otherId].map((id) => lists.find((list) => list.shopperId === id));
    if (!mine || !theirs) return [];

    const ids = (await this.sets.members(mine)) ?? (await this.rebuildSet(shopperId));
    const shared = await this.sets.intersect(theirs, ids);
    if (shared) return shared;
    const theirIds = new Set(await this.rebuildSet(otherId));
    return ids.filter((id) => theirIds.has(id));
  }

  private async rebuildSet(shopperId: string): Promise<string[]> {
    const [list] = await this.database.query<{ revision: string; ids: string[] }>(LOAD, [shopperId]);
    if (!list) return [];
    await this.sets.store({ shopperId, revision: list.revision }, list.ids);
    return list.ids;
  }
}
