import { NestFactory } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { ShopModule } from './shop.module.js';

void NestFactory.create(ShopModule, new FastifyAdapter()).then((app) =>
  app.listen(process.env.PORT!, '127.0.0.1'),
);
