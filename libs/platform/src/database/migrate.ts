import { readdir } from 'node:fs/promises';
import { Logger } from '@nestjs/common';
import { type DataSource, MigrationExecutor, type MigrationInterface } from 'typeorm';

type MigrationClass = new () => MigrationInterface;

/** Imports every migration in a folder. A glob would find none under a path with brackets in it. */
export async function loadMigrations(folder: URL): Promise<MigrationClass[]> {
  const files = (await readdir(folder)).filter((file) => /(?<!\.d)\.[jt]s$/.test(file));
  const modules = await Promise.all(files.map((file) => import(new URL(file, folder).href)));
  return modules.flatMap((exported: Record<string, MigrationClass>) => Object.values(exported));
}

/** Applies the pending migrations, all or none. Replicas that boot together take turns. */
export async function migrate(dataSource: DataSource): Promise<void> {
  const applied = await dataSource.transaction(async (manager) => {
    await manager.query('SET LOCAL statement_timeout = 0');
    await manager.query(`SELECT pg_advisory_xact_lock(hashtext('migrations'))`);
    return new MigrationExecutor(dataSource, manager.queryRunner).executePendingMigrations();
  });
  for (const { name } of applied) Logger.log(`Applied ${name}`, 'Migrations');
}
