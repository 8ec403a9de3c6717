import { defineStream, StreamService } from '@hotshelf/redis';
import type { INestApplication } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { randomUUID } from 'node:crypto';
import request from 'supertest';
import { Database, Product, ProductsService, ShopModule } from '../src/shop.module';

let app: INestApplication;

beforeEach(async () => {
  process.env.REDIS_NAMESPACE = randomUUID();
  const module = await Test.createTestingModule({ imports: [ShopModule] }).compile();
  app = module.createNestApplication();
  await app.listen(0, '127.0.0.1');
});

afterEach(() => app.close());

it('a price is read once, and again after it changes', async () => {
  const http = request(app.getHttpServer());
  for (let count = 0; count < 3; count++) await http.get('/products/hat/price').expect('100');
  await http.put('/products/hat/price').send({ price: 80 }).expect(200);
  for (let count = 0; count < 3; count++) await http.get('/products/hat/price').expect('80');
  expect(app.get(Database).reads).toBe(2);
});

it('the sixth request is refused', async () => {
  const statuses: number[] = [];
  for (let count = 0; count < 6; count++)
    statuses.push((await request(app.getHttpServer()).get('/coupon')).status);
  expect(statuses).toEqual([200, 200, 200, 200, 200, 429]);
});

it("a cached value is made of the test's own Date and Set, though Jest has other globals than Node", async () => {
  for (let count = 0; count < 2; count++) {
    const product = await app.get(ProductsService).find('hat');
    expect(product.listedAt).toBeInstanceOf(Date);
    expect(product).toStrictEqual(new Product('hat', 100, new Date(0), new Set(['sale'])));
  }
  expect(app.get(Database).reads).toBe(1);
});

it('a consumer gets its message, and stops with the application', async () => {
  const [streams, orders] = [app.get(StreamService), defineStream<string>('orders')];
  const received = new Promise((resolve) => streams.consume(orders, { group: 'mail' }, resolve));
  await streams.publish(orders, 'order 1');
  expect(await received).toBe('order 1');
});
