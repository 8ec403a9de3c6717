import { type DynamicModule, Module } from '@nestjs/common';
import { TypeOrmModule, type TypeOrmModuleOptions } from '@nestjs/typeorm';
import pg from 'pg';
import { DataSource, type DataSourceOptions } from 'typeorm';
import { Settings } from '../config/settings.js';
import { BoundedPool } from './bounded-pool.js';
import { isDatabaseUnavailable } from './database-errors.js';
import { Database } from './database.js';
import { CONNECT_TIMEOUT_MS, DeadlineClient } from './deadline-client.js';
import { Idempotency } from './idempotency.js';
import { loadMigrations, migrate } from './migrate.js';
import { requireRecentPostgres } from './server-version.js';

@Module({ providers: [Database, Idempotency], exports: [Database, Idempotency] })
export class DatabaseModule {
  static forRoot(migrations: URL): DynamicModule {
    const typeOrm = TypeOrmModule.forRootAsync({
      inject: [Settings],
      useFactory: (settings: Settings) => connectionOptions(settings, migrations),
      dataSourceFactory: (options) => connect(options!),
    });
    return { module: DatabaseModule, imports: [typeOrm] };
  }
}

async function connectionOptions(settings: Settings, migrations: URL): Promise<TypeOrmModuleOptions> {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, parseBigint);
  return {
    type: 'postgres',
    driver: { Pool: BoundedPool },
    url: settings.databaseUrl,
    poolSize: settings.databasePoolSize,
    connectTimeoutMS: CONNECT_TIMEOUT_MS,
    extra: {
      Client: DeadlineClient,
      // The other places are left to requests that the cache can answer.
      maxWaiters: settings.maxRequestsInFlight / 4,
      types,
      keepAlive: true,
      statement_timeout: settings.databaseStatementTimeoutMs,
    },
    autoLoadEntities: true,
    // Only migrations change the schema.
    synchronize: false,
    installExtensions: false,
    migrations: await loadMigrations(migrations),
    // Postgres may still be starting, but a wrong password or a failed migration will not mend itself.
    toRetry: (error: Error) => [error, error.cause].some(isDatabaseUnavailable),
    retryAttempts: 10,
    retryDelay: 1000,
  };
}

/** Migrating here, before anything can inject the data source, means that nothing sees an old schema. */
async function connect(options: DataSourceOptions): Promise<DataSource> {
  const dataSource = await new DataSource(options).initialize().catch((cause: NodeJS.ErrnoException) => {
    // A host with two addresses, as localhost often is, fails with a code and no message.
    const reason = cause.message || cause.code;
    throw new Error(`Cannot open the database that DATABASE_URL names: ${reason}`, { cause });
  });
  try {
    await requireRecentPostgres(dataSource);
    await migrate(dataSource);
    return dataSource;
  } catch (error) {
    await dataSource.destroy();
    throw error;
  }
}

function parseBigint(text: string): number {
  const value = Number(text);
  if (Number.isSafeInteger(value)) return value;
  throw new RangeError(`The bigint ${text} would be rounded as a number. Select it as text.`);
}
