import { Module } from '@nestjs/common';
import { PlatformModule } from '@hotshelf/platform';
import { CatalogModule } from './catalog/catalog.module.js';
import { features } from './features.js';

@Module({
  imports: [
    PlatformModule.forRoot({ migrations: new URL('../../../migrations/', import.meta.url) }),
    CatalogModule,
    ...features,
  ],
})
export class AppModule {}
