import { Module } from '@nestjs/common';
import { CatalogModule } from '../catalog/catalog.module.js';
import { SuggestIndex } from './suggest-index.service.js';
import { SuggestController } from './suggest.controller.js';
import { SuggestService } from './suggest.service.js';
import { ViewWeights } from './view-weights.service.js';

@Module({
  imports: [CatalogModule],
  controllers: [SuggestController],
  providers: [SuggestService, SuggestIndex, ViewWeights],
})
export class SuggestModule {}
