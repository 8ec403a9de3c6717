import { AdminOnly, CurrentShopper, Refuses, Returns, type Shopper, ShopperOnly } from '@hotshelf/platform';
import { Controller, Get, Query } from '@nestjs/common';
import {
  type AudienceQuery,
  audienceQuerySchema,
  type Report,
  reportSchema,
  type Streak,
  streakSchema,
} from './audience.schemas.js';
import { AudienceService } from './audience.service.js';

@Controller()
export class AudienceController {
  constructor(private readonly audience: AudienceService) {}

  @AdminOnly()
  @Get('admin/audience')
  @Returns(reportSchema)
  @Refuses(503, 'Redis is down')
  report(@Query({ schema: audienceQuerySchema }) query: AudienceQuery): Promise<Report> {
    return this.audience.report(query);
  }

  @ShopperOnly()
  @Get('me/streak')
  @Returns(streakSchema)
  @Refuses(503, 'Redis is down')
  streak(@CurrentShopper() me: Shopper): Promise<Streak> {
    return this.audience.streak(me.id);
  }
}
