import { CurrentViewer, Refuses, ReturnsNothing, ShopperOrVisitor, type Viewer } from '@hotshelf/platform';
import { clientAddress } from '@hotshelf/redis';
import { Controller, Ip, Param, Post } from '@nestjs/common';
import { addressSchema } from '../products/product-input.schemas.js';
import { ProductsService } from '../products/products.service.js';
import { ProductViews } from './product-views.service.js';

@ShopperOrVisitor({ optional: true })
@Controller('products/:handle/views')
export class ViewsController {
  constructor(
    private readonly products: ProductsService,
    private readonly views: ProductViews,
  ) {}

  @Post()
  @ReturnsNothing('The view was taken')
  @Refuses(404, 'The storefront has no product with this handle or id')
  async record(
    @Param('handle', { schema: addressSchema }) handleOrId: string,
    @CurrentViewer() viewer: Viewer | undefined,
    @Ip() ip: string,
  ): Promise<void> {
    const { id: productId, categories, listed } = await this.products.get(handleOrId);
    await this.views.announce({ productId, categories, listed, viewer, address: clientAddress({ ip }) });
  }
}
