import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module.js';
import { DropList } from './drop-list.service.js';
import { PriceDropsController } from './price-drops.controller.js';
import { PriceDropsService } from './price-drops.service.js';

@Module({
  imports: [CatalogModule],
  controllers: [PriceDropsController],
  providers: [DropList, PriceDropsService],
})
export class PriceDropsModule {}
