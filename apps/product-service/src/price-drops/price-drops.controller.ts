import { type Paging, pagingSchema, ReturnsPublic, sendPublic, Storefront } from '@hotshelf/platform';
import { Controller, Get, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { dropPageSchema } from './price-drops.schemas.js';
import { PriceDropsService } from './price-drops.service.js';

@Storefront()
@Controller('price-drops')
export class PriceDropsController {
  constructor(private readonly drops: PriceDropsService) {}

  @Get()
  @ReturnsPublic(dropPageSchema)
  async list(@Query({ schema: pagingSchema }) paging: Paging, @Res() reply: FastifyReply): Promise<void> {
    sendPublic(reply, await this.drops.page(paging));
  }
}
