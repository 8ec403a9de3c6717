import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Outbox1798880000500 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE outbox (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        -- With its options, since the relay may know the stream from nowhere else.
        stream jsonb NOT NULL,
        stream_name text COLLATE "C" GENERATED ALWAYS AS (stream ->> 'name') STORED,
        payload json NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now(),
        -- Cache keys and tags, until a relay has invalidated them.
        invalidation json,
        -- When a relay may take the row. Null once it is both invalidated and published.
        due_at timestamptz DEFAULT now(),
        -- Where it was published: the stream's epoch, and the two halves of the entry's id.
        epoch text COLLATE "C",
        entry numeric[]
      );
      -- Rows live for about a second, which does not repay compressing them.
      ALTER TABLE outbox ALTER payload SET STORAGE EXTERNAL, ALTER invalidation SET STORAGE EXTERNAL;
      CREATE INDEX outbox_due ON outbox (due_at, id) WHERE due_at IS NOT NULL;
      CREATE INDEX outbox_published ON outbox (stream_name, epoch, entry) WHERE epoch IS NOT NULL;

      -- Events that a group gave up on. They are kept apart, since features wait for the outbox to empty.
      CREATE TABLE outbox_dead (
        id bigint PRIMARY KEY,
        stream jsonb NOT NULL,
        stream_name text COLLATE "C" NOT NULL,
        payload json NOT NULL,
        epoch text COLLATE "C" NOT NULL,
        entry numeric[] NOT NULL
      );
      CREATE INDEX outbox_dead_published ON outbox_dead (stream_name, epoch);
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE outbox, outbox_dead');
  }
}
