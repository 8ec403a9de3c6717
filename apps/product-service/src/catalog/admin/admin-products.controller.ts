import { AdminOnly, type Paging, pagingSchema, Refuses, Returns, ReturnsNothing } from '@hotshelf/platform';
import {
  applyDecorators,
  Body,
  Controller,
  Delete,
  Get,
  Param,
  Patch,
  Post,
  Query,
  Res,
} from '@nestjs/common';
import { ApiHeader } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { idSchema, type ProductDraft, productDraftSchema } from '../products/product-input.schemas.js';
import { type AdminProduct, adminProductSchema, toAdminProduct } from '../products/product-output.schemas.js';
import type { Product } from '../products/product.entity.js';
import { ShopService } from '../shop/shop.service.js';
import { AdminProductsService, etagOf } from './admin-products.service.js';
import { type AdminPage, adminPageSchema, type ProductPatch, productPatchSchema } from './admin.schemas.js';

/** Documents a route that names one stored product. */
const OneProduct = (): MethodDecorator =>
  applyDecorators(
    ApiHeader({ name: 'If-Match', required: false, description: 'The ETag last read' }),
    Refuses(404, 'No product has this id'),
    Refuses(412, 'The product has changed since the ETag in If-Match'),
  );
const HANDLE_TAKEN = 'Another product has this handle';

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
  @Refuses(409, HANDLE_TAKEN)
  @Returns(adminProductSchema, 201)
  async create(
    @Body({ schema: productDraftSchema }) draft: ProductDraft,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AdminProduct> {
    return this.present(reply, await this.products.create(draft));
  }

  @Get(':id')
  @OneProduct()
  @Returns(adminProductSchema)
  async get(
    @Param('id', { schema: idSchema }) id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AdminProduct> {
    return this.present(reply, await this.products.get(id, reply.request.headers['if-match']));
  }

  @Patch(':id')
  @Refuses(409, HANDLE_TAKEN)
  @OneProduct()
  @Returns(adminProductSchema)
  async update(
    @Param('id', { schema: idSchema }) id: string,
    @Body({ schema: productPatchSchema }) patch: ProductPatch,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AdminProduct> {
    return this.present(reply, await this.products.update(id, patch, reply.request.headers['if-match']));
  }

  @Delete(':id')
  @OneProduct()
  @ReturnsNothing('The product is deleted')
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
