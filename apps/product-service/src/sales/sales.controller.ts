import { AdminOnly, type Paging, pagingSchema, Refuses, Returns, ReturnsNothing } from '@hotshelf/platform';
import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { idSchema } from '../catalog/products/product-input.schemas.js';
import {
  type Sale,
  type SaleDraft,
  saleDraftSchema,
  type SalePage,
  salePageSchema,
  saleSchema,
} from './sales.schemas.js';
import { SalesService } from './sales.service.js';

@AdminOnly()
@Controller('admin/sales')
export class SalesController {
  constructor(private readonly sales: SalesService) {}

  @Post()
  @Returns(saleSchema, 201)
  create(@Body({ schema: saleDraftSchema }) draft: SaleDraft): Promise<Sale> {
    return this.sales.create(draft);
  }

  @Get()
  @Returns(salePageSchema)
  list(@Query({ schema: pagingSchema }) paging: Paging): Promise<SalePage> {
    return this.sales.list(paging);
  }

  @Delete(':id')
  @ReturnsNothing('The sale is gone, and its prices are back')
  @Refuses(404, 'No sale has this id')
  remove(@Param('id', { schema: idSchema }) id: string): Promise<void> {
    return this.sales.remove(id);
  }
}
