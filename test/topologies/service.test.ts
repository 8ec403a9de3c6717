import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { csv, imported } from '../support/imports.js';
import { eventually, inspect, startReplica, deployment } from '../redis/support.js';
import { startService } from '../support/service.js';
import { JWT_SECRET, signedIn } from '../support/shoppers.js';
import { cell } from './cell.js';

const service = await startService({ JWT_SECRET, NODE_EXTRA_CA_CERTS: cell.tls.certificate });
const other = await service.replica();
const visitor = { 'x-visitor-id': randomUUID() };

/** Writes go to one replica and reads to the other. */
async function send(method: string, path: string, body?: unknown, headers?: Record<string, string>) {
  const replica = method === 'GET' ? other : service;
  const request = path.startsWith('admin') ? replica.admin : replica.request;
  const reply = await request(method, `/v1/${path}`, { body, headers });
  expect(reply.status, `${method} ${path}: ${JSON.stringify(reply.body)}`).toBeLessThan(300);
  return reply.body;
}
const get = (path: string, headers?: Record<string, string>) => send('GET', path, undefined, headers);
const lists = (path: string, field: string, values: unknown[], headers?: Record<string, string>) =>
  eventually(async () =>
    expect((await get(path, headers)).items.map((item: any) => item[field])).toEqual(values),
  );

it('an imported catalog is listed, searched and suggested', async () => {
  const file = csv('sku,title,price,category', 'J,Jacket,90,Coats', 'B,Boots,50,Shoes', 'C,Cap,10,Hats');
  expect(await imported(service, file)).toMatchObject({ status: 'succeeded', created: 3 });
  await lists('products?sort=price', 'title', ['Cap', 'Boots', 'Jacket']);
  await lists('products?q=boots', 'title', ['Boots']);
  await lists('search/suggest?q=jac', 'title', ['Jacket']);
  await lists('categories', 'slug', ['coats', 'hats', 'shoes']);
  expect(await get('facets')).toMatchObject({ total: 3 });
  expect((await send('POST', 'admin/reindex')).indexes).not.toEqual([]);
});

it('a write on one replica is read at once on the other', async () => {
  const { id } = await get('products/boots');
  for (let price = 4900; price >= 4000; price -= 100) {
    await send('PATCH', `admin/products/${id}`, { variants: [{ price }] });
    expect((await get('products/boots')).minPrice).toBe(price);
  }
  await lists('price-drops', 'minPrice', [4000]);
});

it('a sale starts and ends on time', async () => {
  const [startsAt, endsAt] = [500, 2500].map((ms) => new Date(Date.now() + ms));
  await send('POST', 'admin/sales', { category: 'hats', percentOff: 50, startsAt, endsAt });
  await lists('products?category=hats', 'minPrice', [500]);
  await lists('products?category=hats', 'minPrice', [1000]);
  await expect.poll(() => get('admin/sales')).toMatchObject({ items: [{ status: 'ended' }] });
});

it('a view reaches trending, the history, the streak and the audience', async () => {
  const ann = await signedIn('ann');
  await send('POST', 'products/cap/views', undefined, visitor);
  await lists('trending', 'title', ['Cap']);
  await send('POST', 'products/jacket/views', undefined, ann);
  await send('POST', 'me/merge', undefined, { ...ann, ...visitor });
  await lists('me/recently-viewed', 'title', ['Jacket', 'Cap'], ann);
  await send('DELETE', 'me/recently-viewed', undefined, ann);
  await lists('me/recently-viewed', 'title', [], ann);
  expect(await get('me/streak', ann)).toMatchObject({ days: 1 });
  await get('admin/audience');
  await send('PATCH', 'me/session', { theme: 'dark' }, visitor);
  expect(await get('me/session', visitor)).toEqual({ theme: 'dark' });
});

it('points rank everyone, and friends among themselves', async () => {
  const [ann, bob] = [await signedIn('ann'), await signedIn('bob')];
  for (const [shopperId, points] of Object.entries({ ann: 10, bob: 30, cy: 20 })) {
    await send('POST', 'admin/points', { shopperId, points });
  }
  await send('PUT', 'me/following/bob', undefined, ann);
  await send('PUT', 'me/following/cy', undefined, bob);
  await lists('leaderboard?period=week', 'points', [30, 20, 10]);
  await lists('me/leaderboard', 'points', [30, 10], ann);
  expect((await get('me/leaderboard', ann)).me).toMatchObject({ rank: 3 });
  await lists('me/following', 'shopperId', ['bob'], ann);
  await send('PUT', 'me/following/cy', undefined, ann);
  await lists('me/following/bob/mutual', 'shopperId', ['cy'], ann);
});

it('stores are found nearby, and three shoppers form a group', async () => {
  await send('PUT', 'admin/stores/quay', { name: 'Quay', lat: 52, lng: 4 });
  await lists('stores/nearby?lat=52&lng=4.1&radiusKm=20', 'name', ['Quay']);

  const wish = { region: 'north', category: 'coats', budget: 9000 };
  const shoppers = await Promise.all(['ann', 'bob', 'cy'].map(signedIn));
  const [ticket] = await Promise.all(shoppers.map((one) => send('POST', 'group-buys/tickets', wish, one)));
  await expect
    .poll(() => get(`group-buys/tickets/${ticket.id}`, shoppers[0]))
    .toMatchObject({ status: 'matched' });
});

it('all of that needed no other right, logged no warning, and the replicas stop cleanly', async () => {
  expect((await other.request('GET', '/health/ready')).body.status).toBe('ok');
  expect((await other.admin('GET', '/metrics')).status).toBe(200);
  expect(await inspect().keys(`${service.env.REDIS_NAMESPACE}:{queues}:*:completed`)).not.toEqual([]);
  expect(await Promise.all([service.kill('SIGTERM'), other.kill('SIGTERM')])).toEqual([0, 0]);
  expect((service.logs() + other.logs()).match(/.*"level":"(warn|error|fatal)".*/g)).toBeNull();
});

it('the restricted user reaches no other namespace and no dangerous command', async () => {
  const { redis } = await startReplica();
  await expect(redis.state.get(['other:key'])).rejects.toThrow('NOPERM');
  await expect(redis.state.call((client) => client.spublish('other', ''))).rejects.toThrow('NOPERM');
  await expect(redis.state.callMasters((master) => master.keys('*'))).rejects.toThrow('NOPERM');
});

it('a wrong password is named as the cause, and not quoted', async () => {
  const { redis } = await startReplica(deployment({ url: cell.url.replace('//shop:', '//shop:hunter2') }));
  const { message } = await redis.state.ping().catch((error) => error);
  expect(message).toContain('WRONGPASS');
  expect(message).not.toContain('hunter2');
});

it('a certificate from an unknown authority is refused', async () => {
  const wary = await service.replica({ NODE_EXTRA_CA_CERTS: undefined });
  expect((await wary.request('GET', '/health/ready')).body.status).toBe('degraded');
  expect(wary.logs().match(/Redis is unavailable.*/)?.[0]).toContain('certificate');
});
