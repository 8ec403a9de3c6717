import { Module } from '@nestjs/common';
import { APP_GUARD, DiscoveryModule } from '@nestjs/core';
import { AccessGuard } from './access.guard.js';
import { AdminKey } from './admin-key.js';
import { ShopperTokens } from './shopper-tokens.js';

@Module({
  imports: [DiscoveryModule],
  providers: [AdminKey, ShopperTokens, { provide: APP_GUARD, useClass: AccessGuard }],
})
export class AuthModule {}
