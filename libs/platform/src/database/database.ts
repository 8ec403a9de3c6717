import { Injectable } from '@nestjs/common';
import { DataSource, type EntityManager } from 'typeorm';
import { CacheService } from '@hotshelf/redis';

/** Postgres, with transactions that the cache knows about. */
@Injectable()
export class Database {
  constructor(
    private readonly dataSource: DataSource,
    private readonly cache: CacheService,
  ) {}

  /** Inside `work`, cached reads go to their loaders, and invalidations wait until the transaction ends. */
  transaction<Result>(work: (manager: EntityManager) => Promise<Result>): Promise<Result> {
    return this.cache.aroundTransaction(() => this.dataSource.transaction(work));
  }

  /** Runs one statement on a connection of its own, outside any transaction, and gives its rows. */
  async query<Row>(sql: string, parameters: unknown[] = []): Promise<Row[]> {
    const runner = this.dataSource.createQueryRunner();
    try {
      // The plain result has another shape for UPDATE and DELETE.
      const { records } = await runner.query(sql, parameters, true);
      return records;
    } finally {
      await runner.release();
    }
  }

  /** The value of a `SELECT count(*)`. */
  async count(sql: string): Promise<number> {
    const [row] = await this.query<{ count: number }>(sql);
    return row!.count;
  }

  /**
   * Reads a table in batches, holding no connection in between. `sql` gives the next rows whose `key` is above `$1`,
   * in that order, and `$1` is `after` at first. Any `parameters` are `$2` and on.
   */
  async *scan<Row>(
    sql: string,
    { key, after }: { key: keyof Row; after: unknown },
    parameters: unknown[] = [],
  ): AsyncIterable<Row[]> {
    for (;;) {
      const rows = await this.query<Row>(sql, [after, ...parameters]);
      if (rows.length === 0) return;
      after = rows.at(-1)![key];
      yield rows;
    }
  }
}
