import { ReturnsPublic, sendPublic, Storefront } from '@hotshelf/platform';
import { Controller, Get, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { cardsBody } from '../catalog/listing/cards-body.js';
import { cardListSchema } from '../catalog/listing/listing.schemas.js';
import { TrendingProductsService } from './trending-products.service.js';
import { type TrendingQuery, trendingQuerySchema } from './trending.schemas.js';

@Storefront()
@Controller('trending')
export class TrendingController {
  constructor(private readonly trending: TrendingProductsService) {}

  @Get()
  @ReturnsPublic(cardListSchema)
  async list(
    @Query({ schema: trendingQuerySchema }) query: TrendingQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    sendPublic(reply, cardsBody(await this.trending.cards(query)));
  }
}
