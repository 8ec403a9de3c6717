import {
  CurrentViewer,
  CurrentVisitor,
  Refuses,
  Returns,
  ReturnsNothing,
  ShopperOnly,
  ShopperOrVisitor,
  type Viewer,
  VISITOR_HEADER,
} from '@hotshelf/platform';
import { Controller, Delete, Get, Header, Post } from '@nestjs/common';
import { ApiHeader } from '@nestjs/swagger';
import { cardsBody } from '../catalog/listing/cards-body.js';
import { cardListSchema } from '../catalog/listing/listing.schemas.js';
import { ViewedProductsService } from './viewed-products.service.js';

@Controller('me')
export class RecentlyViewedController {
  constructor(private readonly viewed: ViewedProductsService) {}

  @ShopperOrVisitor()
  @Get('recently-viewed')
  @Header('content-type', 'application/json; charset=utf-8')
  @Returns(cardListSchema)
  async list(@CurrentViewer() viewer: Viewer): Promise<string> {
    return cardsBody(await this.viewed.cards(viewer)).json;
  }

  @ShopperOrVisitor()
  @Delete('recently-viewed')
  @ReturnsNothing('The history is empty')
  @Refuses(503, 'Redis is down, so the history may still exist')
  clear(@CurrentViewer() viewer: Viewer): Promise<void> {
    return this.viewed.clear(viewer);
  }

  @ShopperOnly()
  @Post('merge')
  @ApiHeader({ name: VISITOR_HEADER, required: true, description: 'Who the shopper was before signing in' })
  @ReturnsNothing('The visitor’s history is now part of the shopper’s')
  @Refuses(503, 'Redis is down; it is safe to try again')
  merge(@CurrentVisitor() visitor: Viewer, @CurrentViewer() shopper: Viewer): Promise<void> {
    return this.viewed.merge(visitor, shopper);
  }
}
