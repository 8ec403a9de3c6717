import { Module } from '@nestjs/common';
import { Aliases } from './aliases.service.js';
import { BoardsController } from './boards/boards.controller.js';
import { BoardsService } from './boards/boards.service.js';
import { Rankings } from './boards/rankings.service.js';
import { Totals } from './boards/totals.service.js';
import { FollowSets } from './follows/follow-sets.service.js';
import { FollowsController } from './follows/follows.controller.js';
import { FollowsService } from './follows/follows.service.js';
import { PointsController } from './points/points.controller.js';
import { PointsService } from './points/points.service.js';

@Module({
  controllers: [BoardsController, FollowsController, PointsController],
  providers: [Aliases, BoardsService, FollowSets, FollowsService, PointsService, Rankings, Totals],
})
export class LoyaltyModule {}
