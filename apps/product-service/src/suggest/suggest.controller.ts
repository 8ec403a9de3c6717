import { ReturnsPublic, sendPublic, Storefront } from '@hotshelf/platform';
import { Controller, Get, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { cardListSchema } from '../catalog/listing/listing.schemas.js';
import { type SuggestQuery, suggestQuerySchema } from './suggest.schemas.js';
import { SuggestService } from './suggest.service.js';

@Storefront()
@Controller('search/suggest')
export class SuggestController {
  constructor(private readonly suggestions: SuggestService) {}

  @Get()
  @ReturnsPublic(cardListSchema)
  async suggest(
    @Query({ schema: suggestQuerySchema }) query: SuggestQuery,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    sendPublic(request, reply, await this.suggestions.suggest(query));
  }
}
