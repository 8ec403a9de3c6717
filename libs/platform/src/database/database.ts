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
}
