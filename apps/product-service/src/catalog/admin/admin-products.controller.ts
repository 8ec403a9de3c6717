import { AdminOnly, Returns } from '@hotshelf/platform';
import { Body, Controller, Delete, Get, HttpCode, Param, Patch, Post, Query, Res } from '@nestjs/common';
import { ApiHeader } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { type Paging, pagingSchema } from '../listing/listing.schemas.js';
import { idSchema, type ProductDraft, productDraftSchema } from '../products/product-input.schemas.js';
import { type AdminProduct, adminProductSchema, toAdminProduct } from '../products/product-output.schemas.js';
import type { Product } from '../products/product.entity.js';
import { ShopService } from '../shop/shop.service.js';
import { AdminProductsService, etagOf } from './admin-products.service.js';
import { type AdminPage, adminPageSchema, type ProductPatch, productPatchSchema } from './admin.schemas.js';

const IF_MATCH = {
  name: 'If-Match',
  required: false,
  description: 'The ETag last read; 412 if it is out of date',
};

@AdminOnly()
@Controller('admin/products')
export class AdminProductsController {
  constructor(
    private readonly products: AdminProductsService,
    private readonly shop: ShopService,
  ) {}

  @Get()
  @Returns(adminPageSchema)
  list(@Query({ schema: pagingSchema }) paging: Paging): Promise<AdminPage> {
    return this.products.list(paging);
  }

  @Post()
  @Returns(adminProductSchema, 201)
  async create(
    @Body({ schema: productDraftSchema }) draft: ProductDraft,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AdminProduct> {
    return this.present(reply, await this.products.create(draft));
  }

  @Get(':id')
  @ApiHeader(IF_MATCH)
  @Returns(adminProductSchema)
  async get(
    @Param('id', { schema: idSchema }) id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AdminProduct> {
    return this.present(reply, await this.products.get(id, reply.request.headers['if-match']));
  }

  @Patch(':id')
  @ApiHeader(IF_MATCH)
  @Returns(adminProductSchema)
  async update(
    @Param('id', { schema: idSchema }) id: string,
    @Body({ schema: productPatchSchema }) patch: ProductPatch,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AdminProduct> {
    return this.present(reply, await this.products.update(id, patch, reply.request.headers['if-match']));
  }

  @Delete(':id')
  @ApiHeader(IF_MATCH)
  @HttpCode(204)
  remove(
    @Param('id', { schema: idSchema }) id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<void> {
    return this.products.remove(id, reply.request.headers['if-match']);
  }

  private present(reply: FastifyReply, product: Product): AdminProduct {
    reply.header('ETag', etagOf(product));
    return toAdminProduct(product, this.shop.currency);
  }
}
