import { Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { collectDefaultMetrics, register } from 'prom-client';
import { BacklogMetrics } from './backlog-metrics.js';
import { MetricsController } from './metrics.controller.js';
import { RedisMetrics } from './redis-metrics.js';
import { RequestMetrics } from './request-metrics.js';

@Module({
  imports: [DiscoveryModule],
  controllers: [MetricsController],
  providers: [RequestMetrics, RedisMetrics, BacklogMetrics],
})
export class MetricsModule {
  constructor() {
    // Memory, CPU and event-loop delay belong to the process, which may start several applications.
    if (!register.getSingleMetric('process_resident_memory_bytes')) collectDefaultMetrics();
  }
}
