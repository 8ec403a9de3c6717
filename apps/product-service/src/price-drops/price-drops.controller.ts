import { type Paging, pagingSchema, ReturnsPublic, sendPublic, Storefront } from '@hotshelf/platform';
import { Controller, Get, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { dropPageSchema } from './price-drops.schemas.js';
import { PriceDropsService } from './price-drops.service.js';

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
