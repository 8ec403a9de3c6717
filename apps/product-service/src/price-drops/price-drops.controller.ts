import { ReturnsPublic, sendPublic, Storefront } from '@hotshelf/platform';
import { Controller, Get, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { cardPageSchema, type Paging, pagingSchema } from '../catalog/listing/listing.schemas.js';
import { cardSchema } from '../catalog/products/product-output.schemas.js';
import { PriceDropsService } from './price-drops.service.js';

const dropPageSchema = cardPageSchema.extend({
  items: z.array(cardSchema.extend({ formerPrice: z.int(), droppedAt: z.iso.datetime() })),
});

@Storefront()
@Controller('price-drops')
export class PriceDropsController {
  constructor(private readonly drops: PriceDropsService) {}

  @Get()
  @ReturnsPublic(dropPageSchema)
  async list(
    @Query({ schema: pagingSchema }) paging: Paging,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    sendPublic(request, reply, await this.drops.page(paging));
  }
}
