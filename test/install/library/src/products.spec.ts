import { Test } from '@nestjs/testing';
import { Database, ProductsService } from './shop.module';

async function expectEveryCallToRun(products: ProductsService, database: Database) {
  await products.find('hat');
  await products.reprice('hat', 80);
  await products.find('hat');
  expect((await products.find('hat')).price).toBe(80);
  expect(database.reads).toBe(3);
}

it('a decorated method just runs on an instance made with new', async () => {
  const database = new Database();
  await expectEveryCallToRun(new ProductsService(database), database);
});

it('and in a testing module without RedisModule', async () => {
  const module = await Test.createTestingModule({ providers: [Database, ProductsService] }).compile();
  await expectEveryCallToRun(module.get(ProductsService), module.get(Database));
});

it('and where every missing provider is mocked', async () => {
  const module = await Test.createTestingModule({ providers: [Database, ProductsService] })
    .useMocker(() => ({ cache: jest.fn() }))
    .compile();
  await expectEveryCallToRun(module.get(ProductsService), module.get(Database));
});
