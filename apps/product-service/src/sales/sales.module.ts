import { BullModule } from '@nestjs/bullmq';
import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module.js';
import { Repricer } from './repricer.service.js';
import { SALES_QUEUE, SaleTimers } from './sale-timers.processor.js';
import { SalesController } from './sales.controller.js';
import { SalesService } from './sales.service.js';

@Module({
  imports: [CatalogModule, BullModule.registerQueue({ name: SALES_QUEUE })],
  controllers: [SalesController],
  providers: [Repricer, SalesService, SaleTimers],
})
export class SalesModule {}
