import {
  CurrentShopper,
  Refuses,
  Returns,
  ReturnsNothing,
  type Shopper,
  ShopperOnly,
} from '@hotshelf/platform';
import { RateLimit } from '@hotshelf/redis';
import { Body, Controller, Delete, Get, Param, Post } from '@nestjs/common';
import { idSchema } from '../catalog/products/product-input.schemas.js';
import { type GroupBuyTicket, ticketSchema, type Wish, wishSchema } from './group-buy.schemas.js';
import { GroupBuyService } from './group-buy.service.js';

@ShopperOnly()
@Controller('group-buys/tickets')
export class GroupBuyController {
  constructor(private readonly groupBuys: GroupBuyService) {}

  @Post()
  // Tickets expire, so this also bounds the pools that one shopper can keep open.
  @RateLimit({ name: 'group-buy', limit: 100, window: '1h', by: 'user' })
  @Returns(ticketSchema, 201)
  @Refuses(409, 'The caller is waiting there with another budget, on the ticket `ticketId`')
  join(@CurrentShopper() me: Shopper, @Body({ schema: wishSchema }) wish: Wish): Promise<GroupBuyTicket> {
    return this.groupBuys.join(me.id, wish);
  }

  @Get(':id')
  @Returns(ticketSchema)
  @Refuses(404, 'The caller has no such ticket')
  get(@CurrentShopper() me: Shopper, @Param('id', { schema: idSchema }) id: string): Promise<GroupBuyTicket> {
    return this.groupBuys.get(me.id, id);
  }

  @Delete(':id')
  @ReturnsNothing('The ticket is cancelled, or had expired')
  @Refuses(404, 'The caller has no such ticket')
  @Refuses(409, 'The ticket is already in the match `matchId`')
  cancel(@CurrentShopper() me: Shopper, @Param('id', { schema: idSchema }) id: string): Promise<void> {
    return this.groupBuys.cancel(me.id, id);
  }
}
