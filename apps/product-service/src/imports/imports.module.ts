import { BullModule } from '@nestjs/bullmq';
import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module.js';
import { BatchWriter } from './batch-writer.service.js';
import { ImportFiles } from './import-files.service.js';
import { ImportLedger } from './import-ledger.service.js';
import { ImportRunner } from './import-runner.service.js';
import { ImportProcessor, IMPORTS_QUEUE } from './import.processor.js';
import { ImportsController } from './imports.controller.js';
import { ImportsService } from './imports.service.js';

@Module({
  imports: [CatalogModule, BullModule.registerQueue({ name: IMPORTS_QUEUE })],
  controllers: [ImportsController],
  providers: [ImportsService, ImportFiles, ImportLedger, ImportProcessor, ImportRunner, BatchWriter],
})
export class ImportsModule {}
