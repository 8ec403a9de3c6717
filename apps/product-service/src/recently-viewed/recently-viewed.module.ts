import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module.js';
import { RecentlyViewedController } from './recently-viewed.controller.js';
import { ViewedProductsService } from './viewed-products.service.js';

@Module({
  imports: [CatalogModule],
  controllers: [RecentlyViewedController],
  providers: [ViewedProductsService],
})
export class RecentlyViewedModule {}
