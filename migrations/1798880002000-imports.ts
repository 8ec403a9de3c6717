import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Imports1798880002000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE imports (
        id uuid PRIMARY KEY,
        accepted_at timestamptz NOT NULL DEFAULT clock_timestamp(),
        status text NOT NULL DEFAULT 'queued' CHECK (status IN ('queued', 'running', 'succeeded', 'failed')),
        -- Empty when the caller named none.
        source text NOT NULL,
        dry_run boolean NOT NULL,
        column_map json NOT NULL,
        size_bytes integer NOT NULL,
        -- Where to resume. Null until the file's products have been matched with stored ones.
        entries_done integer,
        attempts_without_progress integer NOT NULL DEFAULT 0,
        progress float8 NOT NULL DEFAULT 0,
        products integer NOT NULL DEFAULT 0,
        variants integer NOT NULL DEFAULT 0,
        created integer NOT NULL DEFAULT 0,
        updated integer NOT NULL DEFAULT 0,
        rejected_total integer NOT NULL DEFAULT 0,
        error text
      );
      CREATE INDEX imports_owed ON imports (accepted_at) WHERE status IN ('queued', 'running');

      -- No foreign key: a file arrives before its import is accepted.
      CREATE TABLE import_chunks (
        import_id uuid,
        position integer,
        stored_at timestamptz NOT NULL DEFAULT now(),
        bytes bytea NOT NULL,
        PRIMARY KEY (import_id, position)
      );
      ALTER TABLE import_chunks ALTER bytes SET STORAGE EXTERNAL;

      -- The stored product that each entry of a running import stands for.
      CREATE TABLE import_matches (
        import_id uuid,
        position integer,
        product_id uuid NOT NULL,
        disputed boolean NOT NULL,
        PRIMARY KEY (import_id, position)
      );

      CREATE TABLE import_rejections (
        import_id uuid NOT NULL REFERENCES imports ON DELETE CASCADE,
        line integer NOT NULL,
        reason text NOT NULL
      );
      CREATE INDEX import_rejections_by_line ON import_rejections (import_id, line);

      -- How its source last described each imported product. All but source and kind are digests.
      CREATE TABLE import_identities (
        product_id uuid PRIMARY KEY REFERENCES products ON DELETE CASCADE,
        serial bigint GENERATED ALWAYS AS IDENTITY,
        source text NOT NULL,
        kind text NOT NULL,
        key text COLLATE "C" NOT NULL,
        former_key text COLLATE "C",
        title text COLLATE "C" NOT NULL,
        sku text COLLATE "C" NOT NULL,
        handle text COLLATE "C",
        id text COLLATE "C",
        url text COLLATE "C",
        UNIQUE (source, key)
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(
      'DROP TABLE import_identities, import_rejections, import_matches, import_chunks, imports',
    );
  }
}
