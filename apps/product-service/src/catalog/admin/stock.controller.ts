import { AdminOnly, IdempotencyKey, Refuses, Returns } from '@hotshelf/platform';
import { Body, Controller, Param, Post } from '@nestjs/common';
import { idSchema } from '../products/product-input.schemas.js';
import { type AdminVariant, adminVariantSchema } from '../products/product-output.schemas.js';
import { type StockChange, stockChangeSchema } from './admin.schemas.js';
import { StockService } from './stock.service.js';

@AdminOnly()
@Controller('admin/variants')
export class StockController {
  constructor(private readonly stock: StockService) {}

  @Post(':id/stock')
  @Returns(adminVariantSchema)
  @Refuses(404, 'No variant has this id')
  @Refuses(409, 'Stock would fall below zero, and the variant allows no backorders')
  change(
    @Param('id', { schema: idSchema }) id: string,
    @Body({ schema: stockChangeSchema }) { delta }: StockChange,
    @IdempotencyKey() key: string | undefined,
  ): Promise<AdminVariant> {
    return this.stock.change(id, delta, key);
  }
}
