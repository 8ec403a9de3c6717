import type { MigrationInterface, QueryRunner } from 'typeorm';

export class GroupBuy1798880004000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- A match is the rows that share a match_id. The key keeps a ticket in one match at most.
      CREATE TABLE group_buy_members (
        ticket_id uuid PRIMARY KEY,
        match_id uuid NOT NULL,
        shopper_id text NOT NULL,
        region text NOT NULL,
        category text NOT NULL,
        budget bigint NOT NULL,
        matched_at timestamptz NOT NULL DEFAULT now()
      );
      CREATE INDEX group_buy_members_by_match ON group_buy_members (match_id);
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE group_buy_members');
  }
}
