import { type DynamicModule, Module } from '@nestjs/common';
import { RedisModule } from '@hotshelf/redis';
import { AuthModule } from './auth/auth.module.js';
import { readSettings } from './config/read-settings.js';
import { Settings } from './config/settings.js';
import { DatabaseModule } from './database/database.module.js';
import { HealthModule } from './health/health.module.js';
import { IndexesModule } from './indexes/indexes.module.js';
import { MetricsModule } from './metrics/metrics.module.js';
import { OutboxModule } from './outbox/outbox.module.js';
import { QueuesModule } from './queues/queues.module.js';

export interface PlatformOptions {
  /** The folder of migrations, ending in a slash. Those pending are applied at boot. */
  migrations: URL;
  /** Read from the environment unless given. */
  settings?: Settings;
}

/** What any service needs, available to every module: settings, Redis, Postgres, outbox, indexes, queues, auth, health, metrics. */
@Module({})
export class PlatformModule {
  static forRoot({ migrations, settings }: PlatformOptions): DynamicModule {
    return {
      module: PlatformModule,
      global: true,
      imports: [
        RedisModule.forRootAsync({
          inject: [Settings],
          useFactory: ({ redisUrl, redisCacheUrl, redisNamespace, cache, workers }: Settings) => ({
            url: redisUrl,
            cacheUrl: redisCacheUrl,
            namespace: redisNamespace,
            cache: { bypass: !cache },
            workers,
          }),
        }),
        DatabaseModule.forRoot(migrations),
        OutboxModule,
        IndexesModule,
        QueuesModule,
        AuthModule,
        HealthModule,
        MetricsModule,
      ],
      providers: [{ provide: Settings, useFactory: () => settings ?? readSettings(process.env) }],
      exports: [Settings, DatabaseModule, OutboxModule, IndexesModule],
    };
  }
}
