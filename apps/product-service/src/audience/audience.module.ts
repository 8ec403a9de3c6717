import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module.js';
import { ActiveShoppers } from './active-shoppers.service.js';
import { AudienceController } from './audience.controller.js';
import { AudienceService } from './audience.service.js';
import { UniqueVisitors } from './unique-visitors.service.js';

@Module({
  imports: [CatalogModule],
  controllers: [AudienceController],
  providers: [AudienceService, UniqueVisitors, ActiveShoppers],
})
export class AudienceModule {}
