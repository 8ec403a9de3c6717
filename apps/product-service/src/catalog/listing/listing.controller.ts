import { ReturnsPublic, sendPublic, Storefront } from '@hotshelf/platform';
import { Controller, Get, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { FacetsService } from './facets.service.js';
import {
  cardPageSchema,
  categoryTreeSchema,
  facetsSchema,
  type Filter,
  filterSchema,
  type ListQuery,
  listQuerySchema,
} from './listing.schemas.js';
import { ListingService } from './listing.service.js';

@Storefront()
@Controller()
export class ListingController {
  constructor(
    private readonly listing: ListingService,
    private readonly facetsService: FacetsService,
  ) {}

  @Get('products')
  @ReturnsPublic(cardPageSchema)
  async list(
    @Query({ schema: listQuerySchema }) query: ListQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    sendPublic(reply, await this.listing.page(query));
  }

  @Get('facets')
  @ReturnsPublic(facetsSchema)
  async facets(@Query({ schema: filterSchema }) filter: Filter, @Res() reply: FastifyReply): Promise<void> {
    sendPublic(reply, await this.facetsService.facets(filter));
  }

  @Get('categories')
  @ReturnsPublic(categoryTreeSchema)
  async categories(@Res() reply: FastifyReply): Promise<void> {
    sendPublic(reply, await this.facetsService.categories());
  }
}
