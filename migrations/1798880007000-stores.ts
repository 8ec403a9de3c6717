import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Stores1798880007000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- A deleted store keeps its row, so that its version goes on growing if the id is used again.
      CREATE TABLE stores (
        id text COLLATE "C" PRIMARY KEY,
        name text NOT NULL,
        lat double precision NOT NULL,
        lng double precision NOT NULL,
        deleted boolean NOT NULL DEFAULT false,
        version integer NOT NULL DEFAULT 1
      );
      CREATE INDEX stores_by_lat ON stores (lat) WHERE NOT deleted;
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE stores');
  }
}
