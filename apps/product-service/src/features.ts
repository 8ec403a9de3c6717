import type { Type } from '@nestjs/common';
import { ImportsModule } from './imports/imports.module.js';
import { LoyaltyModule } from './loyalty/loyalty.module.js';
import { RecentlyViewedModule } from './recently-viewed/recently-viewed.module.js';
import { SuggestModule } from './suggest/suggest.module.js';
import { TrendingModule } from './trending/trending.module.js';

/** The optional features. To drop one, delete its folder and its lines here. */
export const features: Type[] = [
  ImportsModule,
  LoyaltyModule,
  RecentlyViewedModule,
  SuggestModule,
  TrendingModule,
];
