import { RateLimitService } from '@hotshelf/redis';
import { randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, test } from 'vitest';
import { create, patch, relayed } from '../catalog/shop.js';
import { startReplica } from '../redis/support.js';
import { hasFeature } from '../support/features.js';
import { startRedis } from '../support/redis.js';
import { startService, type Service } from '../support/service.js';
import { JWT_SECRET, signedIn } from '../support/shoppers.js';

type Headers = Record<string, string>;

const ORIGIN = 'https://shop.example';
const hasBothLists = hasFeature('recently-viewed') && hasFeature('trending');

let redis: Awaited<ReturnType<typeof startRedis>>;
let service: Service;
beforeAll(async () => {
  redis = await startRedis();
  service = await startService({
    REDIS_URL: redis.url,
    JWT_SECRET,
    TRUST_PROXY: '127.0.0.1',
    CORS_ORIGINS: ORIGIN,
  });
});

const visitor = (id: string = randomUUID()) => ({ 'x-visitor-id': id });
const from = (address: string) => ({ 'x-forwarded-for': address });
const shopper = (sub: string = randomUUID()) => signedIn(sub);

const status = async (method: string, path: string, headers: Headers = {}) =>
  (await service.request(method, `/v1/${path}`, { headers })).status;
const view = async (product: any, headers: Headers = {}) =>
  expect(await status('POST', `products/${product.handle}/views`, headers)).toBe(204);
async function viewFromAddresses(product: any, count: number) {
  for (let index = 0; index < count; index++) await view(product, from(`203.0.113.${index}`));
}
async function titles(path: string, headers: Headers = {}) {
  const reply = await service.request('GET', `/v1/${path}`, { headers });
  expect(reply.status).toBe(200);
  return reply.body.items.map((card: any) => card.title);
}
const history = (headers: Headers) => titles('me/recently-viewed', headers);
const products = (names: string, ...categories: string[]) =>
  Promise.all(names.split(' ').map((title) => create(service, { title, categories })));

describe.runIf(hasFeature('recently-viewed'))('identity', () => {
  test('a visitor id never reaches the history of a shopper with the same id', async () => {
    const [secret] = await products('Secret');
    const id = randomUUID();
    const owner = await shopper(id);
    const thief = { ...(await shopper()), ...visitor(id) };
    await view(secret, owner);
    expect(await history(visitor(id))).toEqual([]);
    expect(await status('POST', 'me/merge', thief)).toBe(204);
    expect(await status('DELETE', 'me/recently-viewed', visitor(id))).toBe(204);
    expect([await history(thief), await history(owner)]).toEqual([[], ['Secret']]);
  });

  test('a visitor id is the same in either letter case, and beside a site password', async () => {
    const [mug] = await products('Mug');
    const id = randomUUID();
    await view(mug, visitor(id.toUpperCase()));
    expect(await history({ ...visitor(id), authorization: 'Basic YTpi' })).toEqual(['Mug']);
  });

  test.each([
    ['POST', 'products/any/views'],
    ['GET', 'me/recently-viewed'],
    ['DELETE', 'me/recently-viewed'],
    ['POST', 'me/merge'],
  ])('%s %s answers 401 to a bad token and 400 to a malformed visitor id', async (method, path) => {
    expect(await status(method, path, { ...visitor(), authorization: 'Bearer wrong' })).toBe(401);
    const headers = { ...(await shopper()), ...visitor('shopper:ann') };
    expect(await service.request(method, `/v1/${path}`, { headers })).toMatchObject({
      status: 400,
      body: { errors: [{ field: 'X-Visitor-Id' }] },
    });
  });

  test('a history needs one identity, and a merge needs both', async () => {
    expect(await status('GET', 'me/recently-viewed')).toBe(401);
    expect(await status('POST', 'me/merge', visitor())).toBe(401);
    expect(await status('POST', 'me/merge', await shopper())).toBe(400);
  });

  test('CORS and the API reference know the visitor header', async () => {
    const preflight = await service.request('OPTIONS', '/v1/me/recently-viewed', {
      headers: {
        origin: ORIGIN,
        'access-control-request-method': 'GET',
        'access-control-request-headers': 'x-visitor-id',
      },
    });
    expect(preflight.headers['access-control-allow-headers']).toBe('x-visitor-id');
    const { components, paths } = (await service.request('GET', '/openapi.json')).body;
    expect(components.securitySchemes.visitor).toMatchObject({ in: 'header', name: 'X-Visitor-Id' });
    expect(paths['/v1/me/recently-viewed'].get.security).toEqual([{ shopper: [] }, { visitor: [] }]);
    expect(paths['/v1/products/{handle}/views'].post.security).toEqual([
      { shopper: [] },
      { visitor: [] },
      {},
    ]);
  });
});

describe('views', () => {
  test('an empty body is taken under any content type, with no identity', async () => {
    const [mug] = await products('Mug');
    for (const type of [
      'text/plain;charset=UTF-8',
      'application/json',
      'application/x-www-form-urlencoded',
    ]) {
      expect(await status('POST', `products/${mug.handle}/views`, { 'content-type': type })).toBe(204);
    }
  });

  test.runIf(hasBothLists)(
    'what the storefront does not show is 404, and an unlisted product enters no list',
    async () => {
      const me = visitor();
      for (const hidden of ['draft', 'archived']) {
        const { handle } = await create(service, { status: hidden });
        expect(await status('POST', `products/${handle}/views`, me)).toBe(404);
      }
      expect(await status('POST', 'products/no-such-thing/views', me)).toBe(404);
      await view(await create(service, { status: 'unlisted', categories: ['Private'] }), me);
      expect([await history(me), await titles('trending?category=private')]).toEqual([[], []]);
    },
  );

  test.runIf(hasFeature('trending'))(
    'a GET is not a view, and a view of a cached product does not ask Postgres',
    async () => {
      const [mug] = await products('Mug', 'Cached');
      await relayed(service);
      await status('GET', `products/${mug.handle}`);
      expect(await titles('trending?category=cached')).toEqual([]);
      await service.sql(`UPDATE products SET status = 'draft' WHERE id = $1`, [mug.id]);
      await view(mug);
    },
  );
});

describe.runIf(hasFeature('trending'))('trending', () => {
  test('products rank by views: overall, in their category and in those above it', async () => {
    const [[tent], [boot]] = [
      await products('Tent', 'Outdoor > Camp'),
      await products('Boot', 'Outdoor > Hike'),
    ];
    await viewFromAddresses(tent, 12);
    await viewFromAddresses(boot, 13);
    expect(await titles('trending?limit=2&category=')).toEqual(['Boot', 'Tent']);
    expect(await titles('trending?category=outdoor')).toEqual(['Boot', 'Tent']);
    expect(await titles('trending?category=outdoor/camp')).toEqual(['Tent']);
    expect(await titles('trending?category=nothing')).toEqual([]);
  });

  test.each([
    ['reloading', () => ({})],
    ['inventing visitor ids', () => visitor()],
    ['moving within an IPv6 network', (index: number) => ({ ...visitor(), ...from(`2001:db8::${index}`) })],
    [
      'changing address',
      (index: number) => ({
        ...visitor('00000000-0000-4000-8000-000000000000'),
        ...from(`198.51.100.${index}`),
      }),
    ],
  ])('one visitor cannot beat two by %s', async (_name, headers) => {
    const category = randomUUID();
    const [liked, pushed] = await products('Liked Pushed', category);
    await viewFromAddresses(liked, 2);
    await Promise.all([1, 2, 3, 4, 5, 6].map((index) => view(pushed, headers(index))));
    expect(await titles(`trending?category=${category}`)).toEqual(['Liked', 'Pushed']);
  });

  test('the limit is filled past products that were hidden, deleted or moved away', async () => {
    const all = await products('A B C D E F G', 'Garden');
    for (const [index, product] of all.entries()) await viewFromAddresses(product, 7 - index);
    await patch(service, all[0].id, { status: 'draft' });
    await patch(service, all[1].id, { status: 'unlisted' });
    await patch(service, all[3].id, { categories: ['Kitchen'] });
    await service.admin('DELETE', `/v1/admin/products/${all[4].id}`);
    expect(await titles('trending?category=garden&limit=2')).toEqual(['C', 'F']);
  });

  test.each(['limit=0', 'limit=101', 'category=a&category=b'])('%s is refused', async (query) => {
    expect(await status('GET', `trending?${query}`)).toBe(400);
  });
});

describe.runIf(hasFeature('recently-viewed'))('recently viewed', () => {
  test('a history is private, newest first, without repeats or hidden products, and can be cleared', async () => {
    const [a, b, c] = await products('A B C');
    const me = visitor();
    for (const product of [a, b, c, a]) await view(product, me);
    expect(await history(me)).toEqual(['A', 'C', 'B']);
    await patch(service, c.id, { status: 'unlisted' });
    expect(await history(me)).toEqual(['A', 'B']);
    const { headers } = await service.request('GET', '/v1/me/recently-viewed', { headers: me });
    expect(headers['cache-control']).toBe('private, no-store');
    expect(await status('DELETE', 'me/recently-viewed', me)).toBe(204);
    expect(await history(me)).toEqual([]);
  });

  test('signing in interleaves the two histories, and leaves none for the next user of the browser', async () => {
    const [a, b, c] = await products('A B C');
    const guest = visitor();
    const both = { ...guest, ...(await shopper()) };
    await view(a, guest);
    await view(b, both);
    await view(c, guest);
    for (const _attempt of [1, 2]) {
      expect(await status('POST', 'me/merge', both)).toBe(204);
      expect([await history(both), await history(guest)]).toEqual([['C', 'B', 'A'], []]);
    }
  });

  test('an address that has brought 5,000 new visitors today starts no more histories', async () => {
    const [a, b] = await products('A B');
    const key = '192.0.2.1';
    const { app } = await startReplica({ url: redis.url, namespace: service.env.REDIS_NAMESPACE });
    await app.get(RateLimitService).consume({
      name: 'new-visitors',
      algorithm: 'fixed-window',
      limit: 5000,
      window: '1d',
      key,
      cost: 4999,
    });
    const callers = [visitor(), visitor(), await shopper()];
    for (const product of [a, b])
      for (const caller of callers) await view(product, { ...caller, ...from(key) });
    expect(await Promise.all(callers.map(history))).toEqual([['B', 'A'], [], ['B', 'A']]);
  });
});

test.runIf(hasBothLists)(
  'while Redis is down, views are taken, lists are empty, and nothing claims to have been erased',
  async () => {
    const [mug] = await products('Mug');
    const me = { ...visitor(), ...(await shopper()) };
    await view(mug, me);
    await redis.stop();
    await view(mug, me);
    expect([await history(me), await titles('trending')]).toEqual([[], []]);
    expect([await status('DELETE', 'me/recently-viewed', me), await status('POST', 'me/merge', me)]).toEqual([
      503, 503,
    ]);
  },
);
