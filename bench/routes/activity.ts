import { seededRandom } from '../../test/support/seeded-random.mjs';
import { bearer } from '../shop/bearer.js';
import { asAdmin } from '../shop/admin-writes.js';
import { callShop, currentShop } from '../shop/shop.js';
import { untilIndexed } from '../shop/start-shop.js';
import { firstProducts, loadEach, postView, traffic } from '../shop/views.js';

export const VISITORS = 100;
export const FOLLOWER = 'shopper-0';
const VIEWS = 3000;
const SHOPPERS = 500;
const FRIENDS = 50;
const STORES = 500;
const DROPS = 100;

/** Gives the boards, histories, stores and price drops something to show. */
export async function addActivity(): Promise<void> {
  const shopper = await bearer(FOLLOWER);
  const write = (method: 'POST' | 'PUT', path: string, body: object): Promise<unknown> =>
    callShop(`/v1/admin/${path}`, asAdmin(method, body));

  const [nextView, random] = [await traffic(VISITORS), seededRandom(5)];
  await loadEach(VIEWS, () => postView(nextView()));
  for (let n = 0; n < SHOPPERS; n++)
    await write('POST', 'points', { shopperId: `shopper-${n}`, points: 1 + n });
  for (let n = 1; n <= FRIENDS; n++)
    await callShop(`/v1/me/following/shopper-${n}`, { method: 'PUT', headers: shopper });
  for (let n = 0; n < STORES; n++)
    await write('PUT', `stores/${n}`, { name: `Store ${n}`, lat: 40 + random() * 10, lng: random() * 10 });
  await write('POST', 'sales', {
    productIds: (await firstProducts(DROPS)).map(({ id }) => id),
    percentOff: 20,
    startsAt: new Date(),
    endsAt: new Date(Date.now() + 86_400_000),
  });
  await untilIndexed(currentShop());
}
