import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { startRedis } from '../support/redis.js';
import { startService } from '../support/service.js';
import { changeStock, create, patch, queuedBehind, relayed, titles } from './shop.js';

const redis = await startRedis();
const service = await startService({ REDIS_URL: redis.url, SHOP_CURRENCY: 'IQD' });
const get = (path: string, headers = {}) => service.request('GET', `/v1/${path}`, { headers });

describe('the shop', () => {
  test('has the decimals that ISO 4217 gives its currency', async () => {
    expect((await get('shop')).body).toEqual({ currency: 'IQD', currencyExponent: 3 });
  });

  test('can change its currency only while it has no products', async () => {
    await (await service.replica({ SHOP_CURRENCY: 'EUR' })).stop();
    await create(await service.replica(), {});
    await expect(service.replica({ SHOP_CURRENCY: 'EUR' })).rejects.toThrow(/priced in IQD/);
  });
});

test('a replica with CACHE=off reads Postgres every time, and its writes still reach the others', async () => {
  const uncached = await service.replica({ CACHE: 'off' });
  const { id } = await create(service, { title: 'First', vendor: 'Uncached' });
  await relayed(service);
  const seenBy = async (replica: typeof service) => [
    (await replica.request('GET', `/v1/products/${id}`)).body.title,
    ...(await titles(replica, 'vendor=Uncached')),
  ];
  await Promise.all([seenBy(service), seenBy(uncached)]);

  await service.sql(`UPDATE products SET title = 'By hand' WHERE id = '${id}'`);
  expect(await seenBy(service)).toEqual(['First', 'First']);
  expect(await seenBy(uncached)).toEqual(['By hand', 'By hand']);

  await patch(uncached, id, { title: 'Second' });
  expect(await seenBy(service)).toEqual(['Second', 'Second']);
  await uncached.stop();
});

describe('a product', () => {
  test('shows no stock, and a former price only when it is higher', async () => {
    const variants = [
      { price: 200, compareAtPrice: 200, stock: 3 },
      { price: 100, compareAtPrice: 150, stock: 0 },
    ];
    const { body } = await get(`products/${(await create(service, { variants })).handle}`);
    expect(body).toMatchObject({ minPrice: 100, maxPrice: 200, compareAtPrice: 150, available: true });
    expect(body.variants).toMatchObject([
      { compareAtPrice: null, available: true },
      { compareAtPrice: 150, available: false },
    ]);
    expect(JSON.stringify(body)).not.toMatch(/stock|allowBackorder/);
  });

  test.each([
    ['active', 200, 1, 1],
    ['unlisted', 200, 1, 0],
    ['draft', 404, 0, 0],
    ['archived', 404, 0, 0],
  ])('that is %s opens with %i', async (status, code, byIds, listed) => {
    const { id, handle } = await create(service, {
      title: status,
      vendor: status,
      categories: [status],
      status,
    });
    expect([(await get(`products/${handle}`)).status, (await get(`products/${id}`)).status]).toEqual([
      code,
      code,
    ]);
    expect(await titles(service, `ids=${id}`)).toHaveLength(byIds);
    expect(await titles(service, `q=${status}`)).toHaveLength(listed);
    expect((await get(`facets?vendor=${status}`)).body.total).toBe(listed);
    expect((await get('categories')).body.items.filter(({ slug }: any) => slug === status)).toHaveLength(
      listed,
    );
  });

  test('is current at every address after each change', async () => {
    const seen = (...addresses: string[]) =>
      Promise.all(addresses.map(async (address) => (await get(`products/${address}`)).body.handle));
    expect(await seen('old')).toEqual([undefined]);
    const { id } = await create(service, { handle: 'old' });
    expect(await seen('old', 'new', id.toUpperCase())).toEqual(['old', undefined, 'old']);
    await patch(service, id, { handle: 'new' });
    expect(await seen('old', 'new', id.toUpperCase())).toEqual([undefined, 'new', 'new']);
    await service.admin('DELETE', `/v1/admin/products/${id}`);
    expect(await seen('new', id)).toEqual([undefined, undefined]);
  });

  test('and its list answer 304 until it changes', async () => {
    const { id } = await create(service, { vendor: 'Etag' });
    for (const path of [`products/${id}`, 'products?vendor=Etag']) {
      const headers = { 'if-none-match': (await get(path)).headers.etag };
      expect((await get(path, headers)).status).toBe(304);
      await patch(service, id, { title: path });
      expect((await get(path, headers)).status).toBe(200);
    }
  });
});

describe('a list', () => {
  test('includes a draft as soon as it is published', async () => {
    const { id } = await create(service, { title: 'Late', status: 'draft' });
    expect(await titles(service, '')).not.toContain('Late');
    await patch(service, id, { status: 'active' });
    expect(await titles(service, '')).toContain('Late');
  });

  test('stays cached through changes that cannot move it, and still shows them', async () => {
    const { id, variants } = await create(service, { vendor: 'Calm', variants: [{ price: 5, stock: 2 }] });
    await create(service, { title: 'Witness', vendor: 'Calm' });
    const other = await create(service, { vendor: 'Other' });
    await relayed(service);
    expect(await titles(service, 'vendor=Calm')).toEqual(['Witness', 'Mug']);
    // From here on, a list read from Postgres would lack the witness.
    await service.sql(`DELETE FROM listing_terms WHERE title_key = 'witness'`);
    await changeStock(service, variants[0].id, -2);
    await patch(service, id, {
      title: 'Cup',
      descriptionHtml: 'New',
      variants: [{ id: variants[0].id, price: 6 }],
    });
    await patch(service, other.id, { status: 'draft' });
    await relayed(service);
    expect((await get('products?vendor=Calm')).body.items).toMatchObject([
      { title: 'Witness' },
      { title: 'Cup', minPrice: 6, available: false },
    ]);
  });

  test('that is a search stays cached until a product with such a word or SKU changes', async () => {
    await create(service, { title: 'Quartz witness' });
    await relayed(service);
    expect(await titles(service, 'q=my+quar')).toEqual([]);
    expect(await titles(service, 'q=quar')).toEqual(['Quartz witness']);
    await service.sql(`DELETE FROM listing_terms WHERE title_key = 'quartz witness'`);
    const { id } = await create(service, { title: 'Granite' });
    await patch(service, id, { title: 'Basalt' });
    await relayed(service);
    expect(await titles(service, 'q=quar')).toEqual(['Quartz witness']);

    await patch(service, id, { title: 'Basalt quarry' });
    expect(await titles(service, 'q=quar')).toContain('Basalt quarry');
    expect(await titles(service, 'q=my+quar')).toEqual([]);
    await create(service, { title: 'By SKU', variants: [{ price: 1, sku: 'MY QUAR' }] });
    expect(await titles(service, 'q=my+quar')).toEqual(['By SKU']);
  });

  test('stays cached through a price change with very many tags, unless it depends on prices', async () => {
    const tags = Array.from({ length: 450 }, (_, number) => `many-${number}`);
    const { id, variants } = await create(service, { title: 'Tagged', vendor: 'Wide', tags });
    await create(service, { title: 'Bystander', vendor: 'Wide', variants: [{ price: 500 }] });
    await relayed(service);
    expect(await titles(service, 'vendor=Wide')).toEqual(['Bystander', 'Tagged']);
    expect(await titles(service, 'vendor=Wide&maxPrice=200')).toEqual(['Tagged']);
    await service.sql(`DELETE FROM listing_terms WHERE title_key = 'bystander'`);
    await patch(service, id, { variants: [{ id: variants[0].id, price: 300 }] });
    await relayed(service);
    expect(await titles(service, 'vendor=Wide')).toEqual(['Bystander', 'Tagged']);
    expect(await titles(service, 'vendor=Wide&maxPrice=200')).toEqual([]);
  });

  test('of ids holds the cards that exist, in the order asked', async () => {
    const images = ['a.jpg', 'b.jpg'].map((url) => ({ url, alt: null }));
    const [first, second] = [await create(service, { images }), await create(service, {})];
    const { body } = await get(`products?ids=${second.id}&ids=${randomUUID()}&ids=${first.id}`);
    const { descriptionHtml: _, options: __, variants: ___, ...card } = first;
    expect(body).toEqual({
      items: [expect.objectContaining({ id: second.id }), { ...card, images: [images[0]] }],
      nextCursor: null,
    });
  });

  test('is searched without regard to case or accents, inside Chinese, and by exact SKU', async () => {
    await create(service, { title: 'Łóżko Café', vendor: 'Nordhaus' });
    await create(service, { title: '无线蓝牙耳机', variants: [{ price: 1, sku: 'BT-900/X' }] });
    for (const q of ['lozko', 'CAFE', 'nord caf'])
      expect(await titles(service, `q=${q}`)).toEqual(['Łóżko Café']);
    for (const q of ['蓝牙', 'bt-900/x']) expect(await titles(service, `q=${q}`)).toEqual(['无线蓝牙耳机']);
    for (const q of ['BT-900', "'):*|!\\", '%'])
      expect(await titles(service, `q=${encodeURIComponent(q)}`)).toEqual([]);
  });

  const cursor = (...parts: unknown[]) => Buffer.from(JSON.stringify(parts)).toString('base64url');
  test.each([
    'cursor=nonsense',
    `cursor=${cursor('price', [1, randomUUID()])}`,
    `cursor=${cursor('newest', [1e30])}`,
    `sort=price&cursor=${cursor('price', [1, 'x'])}`,
    `sort=title&cursor=${cursor('title', ['\0', randomUUID()])}`,
    'limit=0',
    'limit=101',
    'minPrice=1.5',
    'maxPrice=99999999999999999999',
    'available=maybe',
    'sort=cheapest',
    'vendor=%00',
    'q=%00',
    'ids=1',
    `ids=${randomUUID()}&vendor=Acme`,
  ])('refuses %s', async (query) => {
    expect((await get(`products?${query}`)).status).toBe(400);
  });
});

test('categories form a tree in which a product counts once at each level', async () => {
  await create(service, { categories: ['Outerwear > Jackets', 'Outerwear>Rain Coats'] });
  await create(service, { categories: ['Outerwear > Jackets'] });
  expect((await get('categories')).body.items).toContainEqual({
    slug: 'outerwear',
    name: 'Outerwear',
    count: 2,
    children: [
      { slug: 'outerwear/jackets', name: 'Jackets', count: 2, children: [] },
      { slug: 'outerwear/rain-coats', name: 'Rain Coats', count: 1, children: [] },
    ],
  });
});

test('a new price shows in the facets without counting again', async () => {
  const { id } = await create(service, { vendor: 'Tally', tags: ['counted'] });
  await relayed(service);
  await get('facets?vendor=Tally');
  await patch(service, id, { variants: [{ price: 250 }] });
  // A new count would see this.
  await service.sql(`UPDATE listings SET terms = terms || 'tag:witness'::text WHERE id = '${id}'`);
  expect((await get('facets?vendor=Tally')).body).toMatchObject({
    total: 1,
    tags: [{ value: 'counted', count: 1 }],
    price: { min: 250, max: 250 },
  });
});

test.each([
  ['facets', 2, 'facets?'],
  ['searches of several words', 3, 'products?q=red+mug&'],
])('slow %s leave connections for other requests', async (_, atOnce, path) => {
  // The indexes' background work would queue for the lock too.
  const service = await startService({ WORKERS: 'off' });
  const get = (path: string) => service.request('GET', `/v1/${path}`);
  const { id } = await create(service, {});
  const slow = (n: number) => get(`${path}minPrice=${n}`);
  let queued: ReturnType<typeof slow>[] = [];
  await queuedBehind(service, 'LOCK listings', [
    ...Array.from({ length: atOnce }, (_, n) => () => slow(n)),
    async () => {
      queued = Array.from({ length: 40 }, (_, n) => slow(n + atOnce));
      expect((await get(`products/${id}`)).status).toBe(200);
      // The barrier lifts when this is the next to wait, which it is only if the 40 hold no connection.
      return get('products?q=barrier');
    },
  ]);
  expect((await Promise.all(queued)).map(({ status }) => status)).toEqual(Array(40).fill(200));
});

test('facets that need only a new price range leave connections for other requests', async () => {
  const service = await startService({ WORKERS: 'off' });
  const get = (path: string) => service.request('GET', `/v1/${path}`);
  const { id } = await create(service, {});
  const slow = (n: number) => get(`facets?q=mug+size${n}`);
  await Promise.all(Array.from({ length: 22 }, (_, n) => slow(n)));
  await patch(service, id, { variants: [{ price: 250 }] });
  let queued: ReturnType<typeof slow>[] = [];
  await queuedBehind(service, 'LOCK listings', [
    () => slow(0),
    () => slow(1),
    async () => {
      queued = Array.from({ length: 20 }, (_, n) => slow(n + 2));
      expect((await get(`products/${id}`)).status).toBe(200);
      return get('products?q=barrier');
    },
  ]);
  expect((await Promise.all(queued)).map(({ status }) => status)).toEqual(Array(20).fill(200));
});

test('warm and cold products are served while Redis is down', async () => {
  const [warm, cold] = [await create(service, { title: 'Warm' }), await create(service, { title: 'Cold' })];
  await get(`products/${warm.handle}`);
  await redis.stop();
  for (const { handle, title } of [warm, cold]) {
    expect(await get(`products/${handle}`)).toMatchObject({ status: 200, body: { title } });
  }
  await patch(service, warm.id, { title: 'Warmer' });
  expect((await get(`products/${warm.handle}`)).body.title).toBe('Warmer');
  expect(await titles(service, 'limit=2')).toEqual(['Cold', 'Warmer']);
});

describe('input as it really comes', () => {
  test("a form's blank fields and a link's tracking tags change no list", async () => {
    await create(service, {});
    const { body } = await get('products');
    for (const blank of ['', '+']) {
      const names = ['limit', 'cursor', 'sort', 'q', 'vendor', 'tag', 'category', 'minPrice', 'available'];
      const query = names.map((name) => `${name}=${blank}`).join('&');
      expect((await get(`products?${query}&utm_source=mail`)).body).toEqual(body);
    }
  });

  test('a limit out of range is told the range', async () => {
    expect((await get('products?limit=101')).body.detail).toBe('limit: Must be a whole number from 1 to 100');
  });

  test('categories that differ by a closing sign stay apart', async () => {
    const slugs = {
      S24: 's24',
      'S24+': 's24-plus',
      'C++': 'c-plus-plus',
      'C#': 'c-sharp',
      'Bed+Bath': 'bed-bath',
    };
    for (const name of Object.keys(slugs)) await create(service, { title: name, categories: [name] });
    for (const [name, slug] of Object.entries(slugs))
      expect(await titles(service, `category=${slug}`)).toEqual([name]);
  });

  test('an image named with a combining accent, as macOS writes it, keeps its URL', async () => {
    const url = 'https://shop.example/cafe\u0301.jpg';
    const descriptionHtml = `<img src="${url}" />`;
    const fields = { descriptionHtml, images: [{ url }], variants: [{ price: 1, image: url }] };
    const { id } = await create(service, fields);
    expect((await get(`products/${id}`)).body).toMatchObject(fields);
  });
});
