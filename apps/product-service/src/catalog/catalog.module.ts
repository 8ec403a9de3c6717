import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { ProductWriter } from './products/product-writer.service.js';
import { Product, Variant } from './products/product.entity.js';

@Module({
  imports: [TypeOrmModule.forFeature([Product, Variant])],
  providers: [ProductWriter],
  exports: [ProductWriter],
})
export class CatalogModule {}
