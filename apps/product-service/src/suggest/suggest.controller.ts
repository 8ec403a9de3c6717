import { ReturnsPublic, sendPublic, Storefront } from '@hotshelf/platform';
import { Controller, Get, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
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
    @Res() reply: FastifyReply,
  ): Promise<void> {
    sendPublic(reply, await this.suggestions.suggest(query));
  }
}
