import { Module } from '@nestjs/common';
import { Indexes } from './indexes.js';
import { ReindexController } from './reindex.controller.js';

@Module({ controllers: [ReindexController], providers: [Indexes], exports: [Indexes] })
export class IndexesModule {}
