import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module.js';
import { TrendingProductsService } from './trending-products.service.js';
import { TrendingController } from './trending.controller.js';

@Module({ imports: [CatalogModule], controllers: [TrendingController], providers: [TrendingProductsService] })
export class TrendingModule {}
