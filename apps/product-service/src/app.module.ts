import { Module } from '@nestjs/common';
import { PlatformModule } from '@hotshelf/platform';
import { features } from './features.js';

@Module({
  imports: [
    PlatformModule.forRoot({ migrations: new URL('../../../migrations/', import.meta.url) }),
    ...features,
  ],
})
export class AppModule {}
