import { jsonBody, ReturnsPublic, sendPublic, Storefront } from '@hotshelf/platform';
import { Controller, Get, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { ShopService } from './shop.service.js';

const shopSchema = z.object({ currency: z.string(), currencyExponent: z.int() });

@Storefront()
@Controller('shop')
export class ShopController {
  constructor(private readonly shop: ShopService) {}

  @Get()
  @ReturnsPublic(shopSchema)
  get(@Res() reply: FastifyReply): void {
    const { currency, currencyExponent } = this.shop;
    sendPublic(reply, jsonBody({ currency, currencyExponent }));
  }
}
