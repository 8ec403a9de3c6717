import {
  AdminOnly,
  jsonBody,
  Refuses,
  Returns,
  ReturnsNothing,
  ReturnsPublic,
  sendPublic,
  Storefront,
} from '@hotshelf/platform';
import { Body, Controller, Delete, Get, Param, Put, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import {
  nearbyListSchema,
  type NearbyQuery,
  nearbyQuerySchema,
  type Store,
  storeIdSchema,
  type StoreInput,
  storeInputSchema,
  storeSchema,
} from './stores.schemas.js';
import { StoresService } from './stores.service.js';

@Controller()
export class StoresController {
  constructor(private readonly stores: StoresService) {}

  @Storefront()
  @Get('stores/nearby')
  @ReturnsPublic(nearbyListSchema)
  async nearby(
    @Query({ schema: nearbyQuerySchema }) query: NearbyQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    sendPublic(reply, jsonBody({ items: await this.stores.nearby(query) }));
  }

  @AdminOnly()
  @Put('admin/stores/:id')
  @Returns(storeSchema)
  put(
    @Param('id', { schema: storeIdSchema }) id: string,
    @Body({ schema: storeInputSchema }) input: StoreInput,
  ): Promise<Store> {
    return this.stores.put({ id, ...input });
  }

  @AdminOnly()
  @Delete('admin/stores/:id')
  @ReturnsNothing('The store is deleted')
  @Refuses(404, 'No store has this id')
  delete(@Param('id', { schema: storeIdSchema }) id: string): Promise<void> {
    return this.stores.delete(id);
  }
}
