import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AdminProductsController } from './admin/admin-products.controller.js';
import { AdminProductsService } from './admin/admin-products.service.js';
import { StockController } from './admin/stock.controller.js';
import { StockService } from './admin/stock.service.js';
import { FacetsService } from './listing/facets.service.js';
import { ListedProducts } from './listing/listed-products.service.js';
import { ListingController } from './listing/listing.controller.js';
import { ListingService } from './listing/listing.service.js';
import { PricePagesService } from './listing/price-pages.service.js';
import { ProductWriter } from './products/product-writer.service.js';
import { Product, Variant } from './products/product.entity.js';
import { ProductsController } from './products/products.controller.js';
import { ProductsService } from './products/products.service.js';
import { ShopController } from './shop/shop.controller.js';
import { ShopService } from './shop/shop.service.js';
import { ProductViews } from './views/product-views.service.js';
import { ViewsController } from './views/views.controller.js';

@Module({
  imports: [TypeOrmModule.forFeature([Product, Variant])],
  controllers: [
    ProductsController,
    ListingController,
    ShopController,
    AdminProductsController,
    StockController,
    ViewsController,
  ],
  providers: [
    ProductsService,
    ListingService,
    ListedProducts,
    PricePagesService,
    FacetsService,
    ShopService,
    ProductWriter,
    AdminProductsService,
    StockService,
    ProductViews,
  ],
  exports: [ProductViews, ProductsService, ListingService, ListedProducts, ShopService, ProductWriter],
})
export class CatalogModule {}
