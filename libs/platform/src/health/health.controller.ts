import { Controller, Get, type OnApplicationShutdown, ServiceUnavailableException } from '@nestjs/common';
import { type HealthCheckResult, HealthCheckService, HealthIndicatorService } from '@nestjs/terminus';
import { z } from 'zod';
import { RedisService } from '@hotshelf/redis';
import { Public } from '../auth/access.js';
import { Settings } from '../config/settings.js';
import { SideConnection } from '../database/side-connection.js';
import { Refuses, Returns } from '../http/openapi.js';
import { Problem } from '../http/problem.js';

const POSTGRES_TIMEOUT_MS = 1000;

const readinessSchema = z.looseObject({
  status: z.enum(['ok', 'degraded']),
  details: z.record(z.string(), z.looseObject({ status: z.enum(['up', 'degraded']) })),
});

@Public()
@Controller('health')
export class HealthController implements OnApplicationShutdown {
  /** A busy pool must not take the replica out of rotation: its load would exhaust the others' too. */
  private readonly postgres: SideConnection;

  constructor(
    private readonly health: HealthCheckService,
    private readonly indicators: HealthIndicatorService,
    private readonly redis: RedisService,
    settings: Settings,
  ) {
    this.postgres = new SideConnection(settings.databaseUrl, 'SELECT 1');
  }

  onApplicationShutdown(): void {
    this.postgres.close();
  }

  /** Asks no other server: restarting this process would not mend one. */
  @Get('live')
  @Returns(z.object({ status: z.literal('ok') }))
  live(): { status: 'ok' } {
    return { status: 'ok' };
  }

  /** Without Redis the catalog still serves from Postgres, so the replica stays in rotation. */
  @Get('ready')
  @Returns(readinessSchema)
  @Refuses(503, 'Postgres does not answer, or the service is stopping')
  ready(): Promise<HealthCheckResult> {
    return this.health
      .check([
        this.probe('postgres', () => this.postgres.run()).withTimeout(POSTGRES_TIMEOUT_MS),
        this.probe('redis', () => this.redis.state.ping()).degradedOnFailure(),
        this.probe('redisCache', () => this.redis.cache.ping()).degradedOnFailure(),
      ])
      .catch((error: unknown) => {
        if (!(error instanceof ServiceUnavailableException)) throw error;
        const { status, details } = error.getResponse() as HealthCheckResult;
        const cause = status === 'shutting_down' ? 'The service is stopping.' : 'Postgres does not answer.';
        throw new Problem(503, 'not_ready', cause, { details });
      });
  }

  private probe(name: string, ask: () => Promise<unknown>): Probe {
    return this.indicators.check(name).attempt(async () => {
      // The route is public, and a driver's message names hosts and users.
      await ask().catch(() => Promise.reject(new Error(`${name} is down`)));
    });
  }
}

type Probe = ReturnType<ReturnType<HealthIndicatorService['check']>['attempt']>;
