import { Database } from '@hotshelf/platform';
import type { Match } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import type { Wish } from './group-buy.schemas.js';

/** The record of matches, in Postgres. */
@Injectable()
export class StoredMatches {
  constructor(private readonly database: Database) {}

  /**
   * Stores the matches of one pool, each whole or not at all. One is skipped if any of its tickets is stored
   * already: it is a repeat, or Redis went back in time and matched that ticket again.
   */
  async add(matches: Match<Wish>[]): Promise<void> {
    const rows = matches.flatMap(({ id: match_id, members }) =>
      members.map(({ id, owner, data }) => ({ match_id, ticket_id: id, shopper_id: owner, ...data })),
    );
    await this.database.transaction(async (manager) => {
      await manager.query(`SELECT pg_advisory_xact_lock(hashtext('group-buy'), hashtext($1))`, [
        matches[0]!.pool,
      ]);
      await manager.query(
        `WITH offered AS (SELECT * FROM jsonb_populate_recordset(NULL::group_buy_members, $1))
         INSERT INTO group_buy_members (ticket_id, match_id, shopper_id, region, category, budget)
         SELECT ticket_id, match_id, shopper_id, region, category, budget FROM offered
         WHERE match_id NOT IN (SELECT offered.match_id FROM offered JOIN group_buy_members USING (ticket_id))`,
        [JSON.stringify(rows)],
      );
    });
  }

  async matchIdOf(shopperId: string, ticketId: string): Promise<string | undefined> {
    const [row] = await this.database.query<{ match_id: string }>(
      'SELECT match_id FROM group_buy_members WHERE ticket_id = $1 AND shopper_id = $2',
      [ticketId, shopperId],
    );
    return row?.match_id;
  }
}
