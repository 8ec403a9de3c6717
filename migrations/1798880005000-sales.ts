import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Sales1798880005000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE sales (
        id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
        serial bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
        product_ids uuid[],
        category text,
        percent_off smallint NOT NULL,
        starts_at timestamptz NOT NULL,
        ends_at timestamptz NOT NULL,
        -- A deleted sale keeps its row until its prices are back.
        is_deleted boolean NOT NULL DEFAULT false,
        -- When its products are next to be repriced: the start, then the end, then never.
        due_at timestamptz,
        -- The serial of the last product that the repricing under way has reached.
        reached_serial bigint NOT NULL DEFAULT 0,
        CHECK ((product_ids IS NULL) <> (category IS NULL))
      );
      CREATE INDEX sales_by_due ON sales (due_at) WHERE due_at IS NOT NULL;
      CREATE INDEX sales_by_end ON sales (ends_at);

      -- These show a price, but have no listing to be found by.
      CREATE INDEX products_unlisted ON products (serial) WHERE status = 'unlisted';
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE sales; DROP INDEX products_unlisted');
  }
}
