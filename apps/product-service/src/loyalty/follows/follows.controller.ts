import {
  CurrentShopper,
  Refuses,
  Returns,
  ReturnsNothing,
  type Shopper,
  ShopperOnly,
} from '@hotshelf/platform';
import { Controller, Delete, Get, Param, Put } from '@nestjs/common';
import { type Following, followingSchema, shopperIdSchema } from '../loyalty.schemas.js';
import { FollowsService, MAX_FOLLOWS } from './follows.service.js';

@ShopperOnly()
@Controller('me/following')
export class FollowsController {
  constructor(private readonly follows: FollowsService) {}

  @Get()
  @Returns(followingSchema)
  async list(@CurrentShopper() me: Shopper): Promise<Following> {
    return toFollowing(await this.follows.following(me.id));
  }

  @Put(':shopperId')
  @ReturnsNothing('The caller follows this shopper')
  @Refuses(409, `The caller already follows ${MAX_FOLLOWS} shoppers`)
  follow(
    @CurrentShopper() me: Shopper,
    @Param('shopperId', { schema: shopperIdSchema }) id: string,
  ): Promise<void> {
    return this.follows.follow(me.id, id);
  }

  @Delete(':shopperId')
  @ReturnsNothing('The caller does not follow this shopper')
  unfollow(
    @CurrentShopper() me: Shopper,
    @Param('shopperId', { schema: shopperIdSchema }) id: string,
  ): Promise<void> {
    return this.follows.unfollow(me.id, id);
  }

  @Get(':shopperId/mutual')
  @Returns(followingSchema)
  async mutual(
    @CurrentShopper() me: Shopper,
    @Param('shopperId', { schema: shopperIdSchema }) id: string,
  ): Promise<Following> {
    return toFollowing(await this.follows.mutual(me.id, id));
  }
}

function toFollowing(ids: string[]): Following {
  return { items: ids.toSorted().map((shopperId) => ({ shopperId })) };
}
