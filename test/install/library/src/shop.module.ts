import { Cached, Invalidates, RateLimit, RedisModule } from '@hotshelf/redis';
import { Body, Controller, Get, Injectable, Module, Param, Put } from '@nestjs/common';

export class Product {
  constructor(
    readonly id: string,
    readonly price: number,
    readonly listedAt: Date,
    readonly tags: Set<string>,
  ) {}
}

@Injectable()
export class Database {
  price = 100;
  reads = 0;

  async find(id: string): Promise<Product> {
    this.reads++;
    return new Product(id, this.price, new Date(0), new Set(['sale']));
  }
}

@Injectable()
export class ProductsService {
  constructor(private readonly database: Database) {}

  @Cached({ ttl: '5m', key: (id: string) => `product:${id}` })
  find(id: string): Promise<Product> {
    return this.database.find(id);
  }

  @Invalidates({ keys: (id: string) => [`product:${id}`] })
  async reprice(_id: string, price: number): Promise<void> {
    this.database.price = price;
  }
}

@Controller()
export class ShopController {
  constructor(
    private readonly products: ProductsService,
    private readonly database: Database,
  ) {}

  @Get('products/:id/price')
  async price(@Param('id') id: string): Promise<number> {
    return (await this.products.find(id)).price;
  }

  @Put('products/:id/price')
  reprice(@Param('id') id: string, @Body('price') price: number): Promise<void> {
    return this.products.reprice(id, price);
  }

  @Get('reads')
  reads(): number {
    return this.database.reads;
  }

  @Get('coupon')
  @RateLimit({ limit: 5, window: '1h' })
  coupon(): string {
    return 'WELCOME';
  }
}

@Module({
  imports: [
    RedisModule.forRootAsync({
      useFactory: () => ({ url: process.env.REDIS_URL!, namespace: process.env.REDIS_NAMESPACE }),
    }),
  ],
  controllers: [ShopController],
  providers: [Database, ProductsService],
})
export class ShopModule {}
