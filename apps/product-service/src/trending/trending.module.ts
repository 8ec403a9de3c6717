import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module.js';
import { TrendingProducts } from './trending-products.service.js';
import { TrendingController } from './trending.controller.js';

@Module({ imports: [CatalogModule], controllers: [TrendingController], providers: [TrendingProducts] })
export class TrendingModule {}
