import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Loyalty1798880003000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- Kept with the aliases that it made, so that no change of settings can part them.
      CREATE TABLE loyalty_alias_key (key text NOT NULL);
      INSERT INTO loyalty_alias_key VALUES (gen_random_uuid()::text || gen_random_uuid()::text);

      CREATE TABLE loyalty_ledger (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        shopper_id text NOT NULL,
        points integer NOT NULL,
        awarded_at timestamptz NOT NULL
      );

      -- The ledger's sums. Aliases sort by their bytes, as in Redis.
      CREATE TABLE loyalty_totals (
        period text CHECK (period IN ('all', 'month', 'week')),
        starts_at timestamptz,
        alias text COLLATE "C",
        points bigint NOT NULL,
        version bigint NOT NULL DEFAULT 1,
        PRIMARY KEY (period, starts_at, alias)
      );
      CREATE INDEX loyalty_totals_by_points ON loyalty_totals (period, starts_at, points, alias);

      -- The revision changes in the same transaction as the shopper's follows.
      CREATE TABLE follow_lists (
        shopper_id text COLLATE "C" PRIMARY KEY,
        revision uuid NOT NULL DEFAULT gen_random_uuid()
      );

      CREATE TABLE follows (
        shopper_id text COLLATE "C" REFERENCES follow_lists ON DELETE CASCADE,
        followed_id text COLLATE "C" CHECK (followed_id <> shopper_id),
        PRIMARY KEY (shopper_id, followed_id)
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE follows, follow_lists, loyalty_totals, loyalty_ledger, loyalty_alias_key');
  }
}
