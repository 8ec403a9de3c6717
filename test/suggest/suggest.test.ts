import { Redis } from 'ioredis';
import { randomUUID } from 'node:crypto';
import { afterAll, expect, it } from 'vitest';
import { create, patch } from '../catalog/shop.js';
import { eventually } from '../redis/support.js';
import { hasFeature } from '../support/features.js';
import { startRedis } from '../support/redis.js';
import { startService } from '../support/service.js';

const server = await startRedis();
const shop = await startService({ REDIS_URL: server.url, REDIS_NAMESPACE: 'shop', TRUST_PROXY: '127.0.0.1' });
const redis = new Redis(server.url).on('error', () => {});
afterAll(() => redis.disconnect());

const ask = (query: string) => shop.request('GET', `/v1/search/suggest?${query}`);
async function suggest(q: string) {
  const reply = await ask(`q=${encodeURIComponent(q)}`);
  expect(reply).toMatchObject({ status: 200 });
  return reply.body.items.map((card: any) => card.title);
}
const suggests = (q: string, titles: string[]) =>
  eventually(async () => expect(await suggest(q)).toEqual(titles));

async function view(product: { id: string }, address: string, visitor: string = randomUUID()) {
  const headers = { 'x-forwarded-for': address, 'x-visitor-id': visitor };
  expect((await shop.request('POST', `/v1/products/${product.id}/views`, { headers })).status).toBe(204);
}

const liveCopy = async () => JSON.parse((await redis.get('shop:index:{index:suggestions}'))!).live.copy;
const indexKey = async (part: string) => `shop:typeahead:{${await liveCopy()}}|${part}`;

// Postgres would give the newest first, so the alphabet's order shows that the index answered.
const BY_WORD = ['Banana', 'Band', 'Banjo'];
const [banana, band, banjo] = [
  await create(shop, { title: 'Banana' }),
  await create(shop, { title: 'Band' }),
  await create(shop, { title: 'Banjo' }),
];
await suggests('ban', BY_WORD);

it('finds titles and vendors whatever their case, accents or script', async () => {
  await create(shop, { title: 'Łóżko Café', vendor: 'Müller' });
  await create(shop, { title: '无线蓝牙耳机' });
  await suggests('蓝牙', ['无线蓝牙耳机']);
  await suggests('lozko', ['Łóżko Café']);
  for (const q of ['CAFE', 'mul, łó']) expect(await suggest(q)).toEqual(['Łóżko Café']);
});

it('gives nothing for a query without words, and names the cause of a bad one', async () => {
  for (const query of ['', 'q=', 'q=%20', 'q=*!-']) expect((await ask(query)).body).toEqual({ items: [] });
  for (const query of ['q=a&limit=0', 'q=a&limit=101', 'q=a&q=b', 'q=a%00', `q=${'a'.repeat(1001)}`])
    expect((await ask(query)).status).toBe(400);
});

it('follows renames and never suggests what is not listed, even while the index lags', async () => {
  for (const status of ['draft', 'unlisted', 'archived']) await create(shop, { title: 'Kettle', status });
  const [kettle, kite] = [await create(shop, { title: 'Kettle' }), await create(shop, { title: 'Kite' })];
  await suggests('k', ['Kettle', 'Kite']);
  await patch(shop, kettle.id, { title: 'Urn' });
  await suggests('k', ['Kite']);
  await suggests('u', ['Urn']);

  await patch(shop, kettle.id, { status: 'draft' });
  await shop.admin('DELETE', `/v1/admin/products/${kite.id}`);
  const unlisted = await create(shop, { title: 'Kayak', status: 'unlisted' });
  const entries = [kettle, kite, unlisted, band].flatMap(({ id }) => [0, `lagging ${id}`]);
  // Counted in `sizes` too, or the index would be found damaged and Postgres would answer.
  const [byWord, sizes] = [await indexKey('by-word'), await indexKey('sizes')];
  await redis
    .multi()
    .zadd(byWord, ...entries)
    .hincrby(sizes, 'byWord', 4)
    .exec();
  expect(await suggest('lagging')).toEqual(['Band']);
});

it('ranks by views from different people, through a reindex, until they fade', async () => {
  const reloader = randomUUID();
  for (const n of [1, 2, 3]) {
    await view(banana, `203.0.113.${n}`, reloader);
    await view(banana, '203.0.113.1');
  }
  for (const n of [1, 2]) await view(band, `203.0.113.${n}`);
  for (const n of [1, 2, 3]) await view(banjo, `203.0.113.${n}`);
  const byViews = BY_WORD.toReversed();
  await suggests('ban', byViews);

  const before = await liveCopy();
  await shop.admin('POST', '/v1/admin/reindex');
  await eventually(async () => expect(await liveCopy()).not.toBe(before));
  expect(await redis.zrange(await indexKey('weights'), '0', '-1')).toEqual([banana.id, band.id, banjo.id]);
  expect(await suggest('b')).toEqual(byViews);

  await redis.zunionstore(
    'shop:trending:{suggestions}|all',
    1,
    'shop:trending:{suggestions}|all',
    'WEIGHTS',
    0,
  );
  await suggests('ban', BY_WORD);
});

it.runIf(hasFeature('imports'))(
  'asks Postgres when two common words meet beyond the candidates examined',
  async () => {
    const names = [...Array(1000).fill('Reda Hat'), ...Array(1000).fill('Socka Blue'), 'Redz Sockz'];
    const body = ['slug,name,price', ...names.map((name, n) => `p${n},${name},1`)].join('\n');
    await shop.admin('POST', '/v1/admin/imports', { body });
    await eventually(async () => expect(await redis.hlen(await indexKey('items'))).toBe(2006));
    expect(await suggest('red sock')).toEqual(['Redz Sockz']);
    expect(await suggest('hat')).toHaveLength(10);
    expect((await ask('q=hat&limit=25')).body.items).toHaveLength(25);
  },
);

it('answers from Postgres while Redis is down', async () => {
  await server.stop();
  expect(await suggest('ban')).toEqual(['Banjo', 'Band', 'Banana']);
  expect(await suggest('蓝牙')).toEqual(['无线蓝牙耳机']);
  expect(await suggest('kettle')).toEqual([]);
  await view(band, '203.0.113.9');
});
