import { Module } from '@nestjs/common';
import { StoreMap } from './store-map.service.js';
import { StoreRows } from './store-rows.service.js';
import { StoresController } from './stores.controller.js';
import { StoresService } from './stores.service.js';

@Module({ controllers: [StoresController], providers: [StoresService, StoreRows, StoreMap] })
export class StoresModule {}
