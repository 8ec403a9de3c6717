import { Module } from '@nestjs/common';
import { TerminusModule } from '@nestjs/terminus';
import { Settings } from '../config/settings.js';
import { HealthController } from './health.controller.js';

@Module({
  imports: [
    TerminusModule.forRootAsync({
      inject: [Settings],
      useFactory: (settings: Settings) => ({
        logger: false,
        gracefulShutdownTimeoutMs: settings.shutdownDelayMs,
      }),
    }),
  ],
  controllers: [HealthController],
})
export class HealthModule {}
