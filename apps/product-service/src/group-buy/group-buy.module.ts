import { Module } from '@nestjs/common';
import { GroupBuyController } from './group-buy.controller.js';
import { GroupBuyService } from './group-buy.service.js';
import { StoredMatches } from './stored-matches.service.js';

@Module({
  controllers: [GroupBuyController],
  providers: [GroupBuyService, StoredMatches],
})
export class GroupBuyModule {}
