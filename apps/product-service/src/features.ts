import type { Type } from '@nestjs/common';
import { StorefrontModule } from '../../storefront/src/storefront.module.js';
import { AudienceModule } from './audience/audience.module.js';
import { GroupBuyModule } from './group-buy/group-buy.module.js';
import { ImportsModule } from './imports/imports.module.js';
import { LoyaltyModule } from './loyalty/loyalty.module.js';
import { PriceDropsModule } from './price-drops/price-drops.module.js';
import { RecentlyViewedModule } from './recently-viewed/recently-viewed.module.js';
import { SalesModule } from './sales/sales.module.js';
import { StoresModule } from './stores/stores.module.js';
import { SuggestModule } from './suggest/suggest.module.js';
import { TrendingModule } from './trending/trending.module.js';
import { VisitorSessionModule } from './visitor-session/visitor-session.module.js';

/** The optional features. To drop one, delete its folder and its lines here: see docs/removing-features.md. */
export const features: Type[] = [
  AudienceModule,
  GroupBuyModule,
  ImportsModule,
  LoyaltyModule,
  PriceDropsModule,
  RecentlyViewedModule,
  SalesModule,
  StorefrontModule,
  StoresModule,
  SuggestModule,
  TrendingModule,
  VisitorSessionModule,
];
