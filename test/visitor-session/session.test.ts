import { RateLimitService } from '@hotshelf/redis';
import { randomUUID } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { VisitorSessionModule } from '../../apps/product-service/src/visitor-session/visitor-session.module.js';
import { startApp, type TestApp } from '../platform/app.js';
import { inspect } from '../redis/support.js';
import { startRedis } from '../support/redis.js';
import { JWT_SECRET, signedIn } from '../support/shoppers.js';

let redis: Awaited<ReturnType<typeof startRedis>>;
let shop: TestApp;
beforeAll(async () => {
  redis = await startRedis();
  shop = await startApp(
    { imports: [VisitorSessionModule] },
    { REDIS_URL: redis.url, JWT_SECRET, TRUST_PROXY: '127.0.0.1' },
  );
});

const visitor = (id: string = randomUUID()) => ({ 'x-visitor-id': id });
const read = async (headers: Record<string, string>) =>
  (await shop.request('GET', '/v1/me/session', { headers })).body;
const change = (headers: Record<string, string>, body: unknown) =>
  shop.request('PATCH', '/v1/me/session', { headers, body });
const keyOf = (id: string) => `${shop.env.REDIS_NAMESPACE}:session:visitor:${id}`;

test('a patch changes only the preferences that it names, and null removes one', async () => {
  const me = visitor();
  await change(me, { locale: 'pl-PL', theme: 'dark', view: 'grid' });
  const expected = { locale: 'pl-PL', view: 'list', storeId: 'Łódź/"1"' };
  expect((await change(me, { theme: null, view: 'list', storeId: 'Łódź/"1"' })).body).toEqual(expected);
  expect(await read(me)).toEqual(expected);
});

test('a visitor never reaches the session of a shopper with the same id', async () => {
  const id = randomUUID();
  await change(await signedIn(id), { currency: 'EUR' });
  expect([await read(visitor(id)), await read(await signedIn(id))]).toEqual([{}, { currency: 'EUR' }]);
  expect((await read({})).status).toBe(401);
});

test.each([
  ['colour', 'red'],
  ['locale', 'x'.repeat(65)],
  ['sort', ' '],
  ['view', { nested: true }],
])('a bad %s is refused by name, and nothing is saved', async (field, value) => {
  const me = visitor();
  expect(await change(me, { theme: 'dark', [field]: value })).toMatchObject({
    status: 400,
    body: { detail: expect.stringContaining(field) },
  });
  expect(await read(me)).toEqual({});
});

test('reading and writing renew the expiry, and only a preference starts a session', async () => {
  const [id, client] = [randomUUID(), inspect(redis.url)];
  await read(visitor(id));
  await change(visitor(id), { theme: null });
  expect(await client.exists(keyOf(id))).toBe(0);
  for (const use of [
    () => change(visitor(id), { theme: 'dark' }),
    () => read(visitor(id)),
    () => change(visitor(id), { view: 'grid' }),
  ]) {
    await use();
    expect(Math.round((await client.ttl(keyOf(id))) / 86_400)).toBe(30);
    await client.expire(keyOf(id), 60);
  }
});

test('an address starts at most 5,000 sessions a day, and those that it has go on', async () => {
  const from = { 'x-forwarded-for': '203.0.113.9' };
  const [last, refused] = [
    { ...from, ...visitor() },
    { ...from, ...visitor() },
  ];
  await shop.app.get(RateLimitService).consume({
    name: 'new-sessions',
    algorithm: 'fixed-window',
    limit: 5000,
    window: '1d',
    key: '203.0.113.9',
    cost: 4999,
  });
  expect((await change(last, { theme: 'dark' })).status).toBe(200);
  const reply = await change(refused, { theme: 'dark' });
  expect(reply).toMatchObject({ status: 429, body: { code: 'too_many_sessions' } });
  expect(Number(reply.headers['retry-after'])).toBeGreaterThan(1);
  expect(await read(refused)).toEqual({});
  for (const headers of [last, visitor(), { ...from, ...(await signedIn('ann')) }]) {
    expect((await change(headers, { theme: 'light' })).status).toBe(200);
  }
});

test('while Redis is down a session reads as empty, and a change is refused', async () => {
  const me = visitor();
  await change(me, { theme: 'dark' });
  await redis.stop();
  expect(await read(me)).toEqual({});
  expect((await change(me, { theme: 'light' })).status).toBe(503);
});
