import { beforeAll, expect, it } from 'vitest';
import { startService, type Service } from '../support/service.js';

const KEY = 'storefront-key-of-more-than-32-characters';
let service: Service;
beforeAll(async () => {
  service = await startService({ STOREFRONT_API_KEY: KEY, RATE_LIMIT_PER_MINUTE: '2' });
});

const get = (key: string, address?: string) =>
  service.request('GET', '/v1/shop', {
    headers: { 'x-storefront-key': key, ...(address && { 'x-shopper-address': address }) },
  });

async function statuses(key: string, addresses: (string | undefined)[]) {
  const seen = [];
  for (const address of addresses) seen.push((await get(key, address)).status);
  return seen;
}

it("a storefront's server is limited per shopper", async () => {
  expect(await statuses(KEY, ['192.0.2.1', '192.0.2.1', '::ffff:192.0.2.1', '192.0.2.2'])).toEqual([
    200, 200, 429, 200,
  ]);
});

it('a site build has a large limit of its own', async () => {
  expect(await statuses(KEY, [undefined, undefined, undefined])).toEqual([200, 200, 200]);
  expect((await get(KEY)).headers['ratelimit-policy']).toBe('"storefront";q=200;w=60');
});

it('a wrong key speaks for nobody', async () => {
  expect(await statuses('wrong', ['192.0.2.3', '192.0.2.4', '192.0.2.5'])).toEqual([200, 200, 429]);
});

it('an address that is none is refused by name', async () => {
  expect(await get(KEY, 'nobody')).toMatchObject({
    status: 400,
    body: { errors: [{ field: 'X-Shopper-Address' }] },
  });
});

it("shoppers' addresses buy no more guesses at the admin key", async () => {
  const guess = (index: number) =>
    service.request('GET', '/v1/admin/products', {
      headers: {
        authorization: 'Bearer guess',
        'x-storefront-key': KEY,
        'x-shopper-address': `192.0.2.${index}`,
      },
    });
  const replies = await Promise.all(Array.from({ length: 25 }, (_, index) => guess(index)));
  expect(replies.filter(({ status }) => status === 401)).toHaveLength(20);
});
