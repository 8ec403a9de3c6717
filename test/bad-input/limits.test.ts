import { once } from 'node:events';
import { request } from 'node:http';
import { beforeAll, expect, test } from 'vitest';
import { hasFeature } from '../support/features.js';
import { httpClient } from '../support/http.js';
import type { Service } from '../support/service.js';
import { signedIn } from '../support/shoppers.js';
import { startShop } from './shop.js';

let service: Service;
let shopper: ReturnType<typeof httpClient>;
let productId: string;

const text = (length: number) => 'a'.repeat(length);
const many = (length: number, item: (n: number) => unknown) => Array.from({ length }, (_, n) => item(n));
const JSON_TYPE = { 'content-type': 'application/json' };

const get = (path: string) => service.request('GET', `/v1/${path}`);
const admin = (method: string, path: string, body?: unknown, headers = {}) =>
  service.admin(method, `/v1/admin/${path}`, { body, headers });
const product = (fields) => admin('POST', 'products', { title: 'Mug', variants: [{ price: 1 }], ...fields });
const variant = (fields) => product({ variants: [{ price: 1, ...fields }] });
const wish = (fields) =>
  shopper('POST', '/v1/group-buys/tickets', {
    body: { region: 'eu', category: 'mugs', budget: 1, ...fields },
  });
const nested = (depth: number) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));
const day = (n: number) => new Date(Date.now() - n * 86_400_000).toISOString().slice(0, 10);

beforeAll(async () => {
  service = await startShop();
  shopper = httpClient(service.url, await signedIn('ann'));
  productId = (await product({})).body.id;
});

type Limit = [what: string, limit: number, send: (size: number) => Promise<any>, field: string];

const CATALOG_LIMITS: Limit[] = [
  ['items on a page', 100, (n) => get(`products?limit=${n}`), 'limit'],
  ['values of a filter', 100, (n) => get(`products?${many(n, (i) => `tag=${i}`).join('&')}`), 'tag'],
  [
    'ids',
    100,
    (n) => get(`products?${many(n, (i) => `ids=${productId.slice(0, -3)}${100 + i}`).join('&')}`),
    'ids',
  ],
  ['characters of a search', 1000, (n) => get(`products?q=${text(n)}`), 'q'],
  ['variants', 5000, (n) => product({ variants: many(n, () => ({ price: 1 })) }), 'variants'],
  ['images', 1000, (n) => product({ images: many(n, (i) => ({ url: `/${i}` })) }), 'images'],
  ['tags', 500, (n) => product({ tags: many(n, String) }), 'tags'],
  ['categories', 100, (n) => product({ categories: many(n, String) }), 'categories'],
  [
    'options',
    100,
    (n) => variant({ options: Object.fromEntries(many(n, (i) => [i, 'a']) as []) }),
    'options',
  ],
  [
    'options over all variants',
    100,
    (n) => product({ variants: many(n, (i) => ({ price: 1, options: { [i]: 'a' } })) }),
    'options',
  ],
  ['levels of a category', 12, (n) => product({ categories: [many(n, String).join('>')] }), 'categories'],
  ['characters of a category', 500, (n) => product({ categories: [text(n)] }), 'categories'],
  ['characters of a title', 1000, (n) => product({ title: text(n) }), 'title'],
  ['characters of a description', 500_000, (n) => product({ descriptionHtml: text(n) }), 'descriptionHtml'],
  ['levels of HTML', 1000, (n) => product({ descriptionHtml: '<div>'.repeat(n) }), 'descriptionHtml'],
  ['characters of a handle', 255, (n) => product({ handle: 'h'.repeat(n) }), 'handle'],
  ['characters of a vendor', 255, (n) => product({ vendor: text(n) }), 'vendor'],
  ['characters of a tag', 255, (n) => product({ tags: [text(n)] }), 'tags'],
  ['characters of a SKU', 255, (n) => variant({ sku: text(n) }), 'sku'],
  ['characters of an image’s URL', 4096, (n) => variant({ image: text(n) }), 'image'],
  ['minor units', 1e13, (n) => variant({ price: n }), 'price'],
  ['in stock', 2e9, (n) => variant({ stock: n }), 'stock'],
];

const FEATURE_LIMITS: Record<string, Limit[]> = {
  audience: [
    ['days of a report', 92, (n) => admin('GET', `audience?from=${day(n - 1)}&to=${day(0)}`), 'from'],
  ],
  'group-buy': [
    ['levels of JSON', 32, (n) => wish({ extra: nested(n - 1) }), 'extra'],
    ['values in JSON', 100_000, (n) => wish({ extra: many(n - 5, () => 0) }), 'body'],
    ['characters of a region', 100, (n) => wish({ region: text(n) }), 'region'],
  ],
  imports: [
    [
      'characters of a source',
      100,
      (n) => admin('POST', `imports?source=${text(n)}`, 'title,price\nMug,1\n'),
      'source',
    ],
  ],
  loyalty: [
    [
      'characters of a key',
      255,
      (n) => admin('POST', 'points', { shopperId: 'a', points: 1 }, { 'idempotency-key': text(n) }),
      'Idempotency-Key',
    ],
    ['characters of a shopper’s id', 255, (n) => shopper('PUT', `/v1/me/following/${text(n)}`), 'shopperId'],
    ['points', 1e9, (n) => admin('POST', 'points', { shopperId: 'a', points: n }), 'points'],
  ],
  sales: [
    [
      'products in a sale',
      10_000,
      (n) =>
        admin('POST', 'sales', {
          productIds: many(n, () => productId),
          percentOff: 1,
          endsAt: '2999-01-01T00:00:00Z',
        }),
      'productIds',
    ],
  ],
  stores: [
    ['kilometres', 1000, (n) => get(`stores/nearby?lat=0&lng=0&radiusKm=${n}`), 'radiusKm'],
    [
      'characters of a store’s id',
      64,
      (n) => admin('PUT', `stores/${text(n)}`, { name: 'a', lat: 0, lng: 0 }),
      'id',
    ],
    [
      'characters of a store’s name',
      255,
      (n) => admin('PUT', 'stores/a', { name: text(n), lat: 0, lng: 0 }),
      'name',
    ],
  ],
  'visitor-session': [
    [
      'characters of a preference',
      64,
      (n) => shopper('PATCH', '/v1/me/session', { body: { theme: text(n) } }),
      'theme',
    ],
  ],
};

const LIMITS = [
  ...CATALOG_LIMITS,
  ...Object.entries(FEATURE_LIMITS).flatMap(([feature, limits]) => (hasFeature(feature) ? limits : [])),
];

test.each(LIMITS)('%s: %d are taken, and one more is refused by name', async (_, limit, send, field) => {
  expect((await send(limit)).status).toBeLessThan(300);
  expect(await send(limit + 1)).toMatchObject({
    status: 400,
    body: { code: 'invalid_request', detail: expect.stringContaining(field) },
  });
});

test('a JSON body may have 2 MiB, a path parameter 3,060 characters, and a URL with its headers 16 KiB', async () => {
  const padded = (bytes: number) =>
    admin('POST', 'products', '{"title":"Mug","variants":[{"price":1}]}'.padEnd(bytes), JSON_TYPE);
  expect((await padded(2 ** 21)).status).toBe(201);
  expect((await padded(2 ** 21 + 1)).body.code).toBe('payload_too_large');
  expect((await get(`products/${text(3060)}`)).body.code).toBe('invalid_request');
  expect((await get(`products/${text(3061)}`)).body.code).toBe('uri_too_long');
  expect((await get(`shop?${text(16_000)}`)).status).toBe(200);
  expect((await get(`shop?${text(2 ** 14)}`)).body.code).toBe('headers_too_large');
});

test.each([99_990, 180_000])('a body with %d wrong values is refused like any other', async (count) => {
  const { status } = await variant({ options: Object.fromEntries(many(count, () => 0).entries()) });
  expect(status).toBe(400);
});

test.runIf(hasFeature('imports'))('an upload that declares more than 200 MiB is refused unread', async () => {
  const headers = { authorization: `Bearer ${service.adminKey}`, 'content-length': 200 * 2 ** 20 + 1 };
  const upload = request(`${service.url}/v1/admin/imports`, { method: 'POST', headers });
  upload.write('title,price');
  const [reply] = await once(upload, 'response');
  upload.destroy();
  expect(reply.statusCode).toBe(413);
});
