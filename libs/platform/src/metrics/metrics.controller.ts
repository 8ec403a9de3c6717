import { Controller, Get, Res } from '@nestjs/common';
import { ApiOkResponse } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { AggregatorRegistry, register } from 'prom-client';
import { AdminOnly } from '../auth/access.js';
import { BacklogMetrics } from './backlog-metrics.js';
import { RedisMetrics } from './redis-metrics.js';
import { RequestMetrics } from './request-metrics.js';

@AdminOnly()
@Controller('metrics')
export class MetricsController {
  constructor(
    private readonly requests: RequestMetrics,
    private readonly redis: RedisMetrics,
    private readonly backlogs: BacklogMetrics,
  ) {}

  /** Also serves whatever a feature adds to prom-client's default registry. */
  @Get()
  @ApiOkResponse({
    description: 'Prometheus text',
    content: { 'text/plain': { schema: { type: 'string' } } },
  })
  async scrape(@Res({ passthrough: true }) reply: FastifyReply): Promise<string> {
    const families = [await this.backlogs.families(), this.requests.families(), this.redis.families()];
    const registries = [AggregatorRegistry.aggregate(families), register];
    const texts = await Promise.all(registries.map((registry) => registry.metrics()));
    reply.type(register.contentType);
    return texts.join('\n');
  }
}
