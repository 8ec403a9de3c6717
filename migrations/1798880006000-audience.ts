import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Audience1798880006000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- Each shopper's place in the daily bitmaps.
      CREATE TABLE shopper_bits (
        shopper_id text COLLATE "C" PRIMARY KEY,
        bit integer GENERATED ALWAYS AS IDENTITY
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE shopper_bits');
  }
}
