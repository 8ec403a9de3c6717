import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { startService } from '../support/service.js';
import { changeStock, create, patch, queuedBehind } from './shop.js';

const service = await startService();
const replica = await service.replica();
const read = (id: string) => service.admin('GET', `/v1/admin/products/${id}`);
const lockOf = (id: string) => `SELECT FROM products WHERE id = '${id}' FOR UPDATE`;

describe('products', () => {
  test('a title and a price are all that a product needs', async () => {
    const product = await create(service, { title: 'Trail Jacket', variants: [{ price: 12900 }] });
    const variant = {
      sku: null,
      options: {},
      price: 12900,
      compareAtPrice: null,
      image: null,
      available: true,
    };
    expect(product).toEqual({
      id: expect.any(String),
      handle: 'trail-jacket',
      title: 'Trail Jacket',
      descriptionHtml: '',
      vendor: null,
      status: 'active',
      tags: [],
      categories: [],
      images: [],
      options: [],
      currency: 'USD',
      minPrice: 12900,
      maxPrice: 12900,
      compareAtPrice: null,
      available: true,
      variants: [{ ...variant, id: expect.any(String), stock: null, allowBackorder: false }],
      updatedAt: expect.any(String),
    });
    expect((await read(product.id)).body).toEqual(product);
  });

  test('a description keeps its structure and loses its scripts', async () => {
    const descriptionHtml = '<p onclick="x()">Hi<script>x()</script> <a href="javascript:x()">there</a></p>';
    const product = await create(service, { descriptionHtml });
    expect(product.descriptionHtml).toBe('<p>Hi <a>there</a></p>');
    expect((await patch(service, product.id, { descriptionHtml })).descriptionHtml).toBe(
      '<p>Hi <a>there</a></p>',
    );
  });

  test('a product with 204 variants, 250 images and a long description is stored whole', async () => {
    const { id } = await create(service, {
      descriptionHtml: '<p>Soft<br>and warm</p>'.repeat(5000),
      images: Array.from({ length: 250 }, (_, n) => ({ url: `https://shop.example/${n}.jpg` })),
      variants: Array.from({ length: 204 }, (_, n) => ({ price: n, options: { Size: `${n}` } })),
    });
    const { images, variants, options } = (await service.request('GET', `/v1/products/${id}`)).body;
    expect([images.length, variants.length, options[0].values.length]).toEqual([250, 204, 204]);
  });

  test.each([
    ['title', { title: 'a\0b' }],
    ['title', { title: 'a\ud800' }],
    ['title', { title: ' ' }],
    ['handle', { handle: 'a/b' }],
    ['price', { variants: [{ price: 1.5 }] }],
    ['price', { variants: [{ price: 1e30 }] }],
    ['stock', { variants: [{ price: 1, stock: 2 ** 31 }] }],
    ['options', { variants: [{ price: 1, options: { 'a\0': 'b' } }] }],
    ['variants', { variants: [] }],
    ['variants.0.id', { variants: [{ id: randomUUID(), price: 1 }] }],
    ['url', { images: [{ url: 'javascript:alert(1)' }] }],
    ['categories', { categories: [' > '] }],
    ['descriptionHtml', { descriptionHtml: '<b>'.repeat(100_000) }],
    ['titel', { titel: 'Mug' }],
  ])('a bad %s is refused by name', async (field, fields) => {
    const body = { title: 'Mug', variants: [{ price: 1 }], ...fields };
    const reply = await service.admin('POST', '/v1/admin/products', { body });
    expect(reply.status).toBe(400);
    expect(JSON.stringify(reply.body)).toContain(field);
  });

  test('a patch replaces the variants, and those sent with an id keep it and their stock', async () => {
    const product = await create(service, {
      variants: ['S', 'M'].map((Size) => ({ price: 100, stock: 7, options: { Size } })),
    });
    const kept = product.variants[1].id;
    await patch(service, product.id, {
      variants: [
        { id: kept, price: 90 },
        { price: 200, options: { Size: 'L' } },
      ],
    });
    const { variants, options } = (await read(product.id)).body;
    expect(variants).toMatchObject([
      { id: kept, price: 90, stock: 7 },
      { price: 200, stock: null },
    ]);
    expect(options).toEqual([{ name: 'Size', values: ['M', 'L'] }]);
  });

  test('a patch that changes nothing keeps the ETag and the time', async () => {
    const { id, variants } = await create(service, {
      tags: ['a'],
      variants: [{ price: 1, options: { Z: 'z', A: 'a' } }],
    });
    const before = await read(id);
    await patch(service, id, { title: 'Mug', tags: ['a'], variants });
    expect(await read(id)).toMatchObject({ body: before.body, headers: { etag: before.headers.etag } });
  });

  test('of two edits that name the same ETag, the second gets 412', async () => {
    const { id } = await create(service, {});
    const headers = { 'if-match': (await read(id)).headers.etag! };
    const replies = await queuedBehind(service, lockOf(id), [
      () => service.admin('PATCH', `/v1/admin/products/${id}`, { body: { title: 'First' }, headers }),
      () => replica.admin('PATCH', `/v1/admin/products/${id}`, { body: { title: 'Second' }, headers }),
    ]);
    expect(replies.map(({ status }) => status)).toEqual([200, 412]);
    expect((await service.admin('DELETE', `/v1/admin/products/${id}`, { headers })).status).toBe(412);
    const current = { 'if-match': replies[0]!.headers.etag! };
    expect((await service.admin('DELETE', `/v1/admin/products/${id}`, { headers: current })).status).toBe(
      204,
    );
    expect((await read(id)).status).toBe(404);
  });

  test('the admin list pages through products of every status', async () => {
    await create(service, { status: 'draft' });
    const ids = [];
    for (let cursor = ''; cursor !== null;) {
      const { body } = await service.admin('GET', `/v1/admin/products?limit=2&cursor=${cursor}`);
      ids.push(...body.items.map((product: any) => product.id));
      cursor = body.nextCursor;
    }
    expect(ids).toEqual(
      (await service.sql('SELECT id FROM products ORDER BY serial DESC')).map(({ id }) => id),
    );
  });

  test('admin routes need the key and a well-formed id', async () => {
    expect((await service.request('GET', '/v1/admin/products')).status).toBe(401);
    expect((await service.request('POST', `/v1/admin/variants/${randomUUID()}/stock`)).status).toBe(401);
    expect((await read('12')).status).toBe(400);
  });
});

describe('handles', () => {
  test.each([
    ['Łóżko Café', 'łóżko-café'],
    ['无线 耳机', '无线-耳机'],
    ['Men’s T-Shirt!', 'mens-t-shirt'],
    ['🎁', 'product'],
    ['ж'.repeat(300), 'ж'.repeat(255)],
  ])('"%s" opens by its handle', async (title, handle) => {
    const product = await create(service, { title });
    expect(product.handle).toBe(handle);
    expect((await service.request('GET', `/v1/products/${encodeURIComponent(handle)}`)).body.id).toBe(
      product.id,
    );
  });

  test('a repeated title gets the next free number', async () => {
    const handles = [];
    for (const title of ['Cap', 'Cap 2', 'Cap 3', 'Cap', 'Cap'])
      handles.push((await create(service, { title })).handle);
    expect(handles).toEqual(['cap', 'cap-2', 'cap-3', 'cap-4', 'cap-5']);
  });

  test('products created at the same moment get different handles', async () => {
    const products = await queuedBehind(
      service,
      'LOCK products IN SHARE MODE',
      [service, replica, service].map((instance) => () => create(instance, { title: 'Twin' })),
    );
    expect(products.map(({ handle }) => handle)).toEqual(['twin', 'twin-2', 'twin-3']);
  });

  test('a numbered handle and a title that ends in that number do not collide', async () => {
    await create(service, { title: 'Pair' });
    const products = await queuedBehind(
      service,
      'LOCK products IN SHARE MODE',
      ['Pair', 'Pair 2'].map((title) => () => create(service, { title })),
    );
    expect(products.map(({ handle }) => handle)).toEqual(['pair-2', 'pair-2-2']);
  });

  test('a handle changes only when set, and never to one that is taken', async () => {
    const [first, second] = [
      await create(service, { title: 'Hat' }),
      await create(service, { title: 'Scarf' }),
    ];
    expect((await patch(service, first.id, { title: 'Beret' })).handle).toBe('hat');
    const body = { handle: 'hat', title: 'Shawl' };
    const refused = await service.admin('PATCH', `/v1/admin/products/${second.id}`, { body });
    expect([refused.status, refused.body.code]).toEqual([409, 'handle_taken']);
    expect((await read(second.id)).body).toEqual(second);
  });
});

describe('stock', () => {
  const stocked = async (variant: object) => {
    const product = await create(service, { variants: [{ price: 1, ...variant }] });
    const stock = async () => (await read(product.id)).body.variants[0].stock;
    return { id: product.id, variantId: product.variants[0].id, stock };
  };

  test('of 20 buyers of the last item on two instances, one gets it', async () => {
    const { variantId, stock } = await stocked({ stock: 1 });
    const replies = await Promise.all(
      Array.from({ length: 20 }, (_, n) => changeStock(n % 2 ? service : replica, variantId, -1)),
    );
    expect(replies.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, ...Array(19).fill(409)]);
    expect(await stock()).toBe(0);
  });

  test('a stock change is not lost to a patch that was waiting behind it', async () => {
    const { id, variantId, stock } = await stocked({ stock: 5 });
    await queuedBehind(service, lockOf(id), [
      () => changeStock(service, variantId, -2),
      () => patch(replica, id, { variants: [{ id: variantId, price: 2 }] }),
    ]);
    expect(await stock()).toBe(3);
  });

  test.each([
    [{ stock: 1, allowBackorder: true }, -3, 200, -2],
    [{ stock: -5 }, 1, 200, -4],
    [{ stock: null }, -1, 200, null],
    [{ stock: 2_000_000_000 }, 2_000_000_000, 409, 2_000_000_000],
  ])('%o changed by %i answers %i and leaves %s', async (variant, delta, status, left) => {
    const { variantId, stock } = await stocked(variant);
    expect([(await changeStock(service, variantId, delta)).status, await stock()]).toEqual([status, left]);
  });

  test('a change repeated with its Idempotency-Key counts once', async () => {
    const { variantId, stock } = await stocked({ stock: 5 });
    const headers = { 'idempotency-key': randomUUID() };
    const replies = await Promise.all(
      [service, replica].map((each) => changeStock(each, variantId, -1, headers)),
    );
    expect(replies.map(({ body }) => body.stock)).toEqual([4, 4]);
    expect((await changeStock(service, variantId, -2, headers)).status).toBe(422);
    expect(await stock()).toBe(4);
  });

  test('an unknown variant gives 404', async () => {
    expect((await changeStock(service, randomUUID(), 1)).status).toBe(404);
  });
});

test('the OpenAPI document lists the ways in which an edit is refused', async () => {
  const { paths } = (await service.request('GET', '/openapi.json')).body;
  const statuses = Object.keys(paths['/v1/admin/products/{id}'].patch.responses);
  expect(statuses).toEqual(['200', '401', '404', '409', '412', '429', 'default']);
});
