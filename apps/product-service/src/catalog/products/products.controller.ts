import { Refuses, ReturnsPublic, sendPublic, Storefront } from '@hotshelf/platform';
import { Controller, Get, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { addressSchema } from './product-input.schemas.js';
import { productSchema } from './product-output.schemas.js';
import { ProductsService } from './products.service.js';

@Storefront()
@Controller('products')
export class ProductsController {
  constructor(private readonly products: ProductsService) {}

  @Get(':handle')
  @ReturnsPublic(productSchema)
  @Refuses(404, 'The storefront has no product with this handle or id')
  async get(
    @Param('handle', { schema: addressSchema }) handleOrId: string,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    sendPublic(reply, await this.products.get(handleOrId));
  }
}
