import { NestFactory } from '@nestjs/core';
import { ShopModule } from './shop.module.js';

void NestFactory.create(ShopModule).then((app) => app.listen(process.env.PORT!, '127.0.0.1'));
