import { expect, test } from 'vitest';
import { create, patch } from '../catalog/shop.js';
import { startProxy } from '../support/proxy.js';
import { startRedis } from '../support/redis.js';
import { startService } from '../support/service.js';
import { holdLock, holdMarking } from './locks.js';

const redis = await startRedis();
const proxy = await startProxy(redis);
const NODE_OPTIONS = `--import=${new URL('audit-feature.mjs', import.meta.url).href}`;
/** Outlives every crash, with a warm cache and no workers. */
const storefront = await startService({ REDIS_URL: redis.url, WORKERS: 'off', NODE_OPTIONS });
const { DATABASE_URL } = storefront.env;
await storefront.sql('CREATE TABLE audit (price integer, entry text)');
const startWorker = () => storefront.replica({ REDIS_URL: proxy.url, WORKERS: 'on' });
let worker = await startWorker();
const { id } = await create(storefront, { variants: [{ price: 100 }] });

const setPrice = (price: number) => patch(worker, id, { variants: [{ price }] });
const shownPrice = async () => (await storefront.request('GET', `/v1/products/${id}`)).body.minPrice;
const handled = (price: number) => storefront.sql('SELECT entry FROM audit WHERE price = $1', [price]);
const emptied = () => expect.poll(() => storefront.sql('SELECT FROM outbox')).toEqual([]);

async function warmUp() {
  await emptied();
  return shownPrice();
}

/** Resolves with the stream entry of each time that the event was handled. */
async function recover(price: number) {
  worker = await startWorker();
  await emptied();
  expect(await shownPrice()).toBe(price);
  return (await handled(price)).map(({ entry }) => entry);
}

test('killed between commit and invalidation, the service loses no event and leaves nothing stale', async () => {
  const oldPrice = await warmUp();
  const cutOff = proxy.drop();
  const reply = setPrice(1).catch(() => {});
  await expect.poll(() => storefront.sql('SELECT FROM outbox')).toHaveLength(1);
  await worker.kill();
  await reply;
  cutOff.release();
  expect(await shownPrice()).toBe(oldPrice);
  expect(await recover(1)).toHaveLength(1);
});

test('killed between publishing and marking the row, it publishes again', async () => {
  await warmUp();
  const marking = await holdMarking(DATABASE_URL);
  await setPrice(2);
  await marking.reached();
  await worker.kill();
  await marking.dropWaiter();
  await marking.lift();
  expect(new Set(await recover(2)).size).toBe(2);
});

async function stopInHandler(price: number) {
  await warmUp();
  const handler = await holdLock(DATABASE_URL, 'LOCK audit IN SHARE MODE');
  await setPrice(price);
  await handler.reached();
  await expect.poll(() => storefront.sql('SELECT FROM outbox WHERE due_at IS NULL')).toHaveLength(1);
  return handler;
}

test('killed inside the handler, it handles the event after the restart', async () => {
  const handler = await stopInHandler(3);
  await worker.kill();
  await handler.dropWaiter();
  await handler.lift();
  expect(await handled(3)).toEqual([]);
  expect(await recover(3)).toHaveLength(1);
});

test('killed between the handler and its acknowledgement, it handles the same entry again', async () => {
  const handler = await stopInHandler(4);
  const cutOff = proxy.drop();
  await handler.lift();
  await expect.poll(() => handled(4)).toHaveLength(1);
  await worker.kill();
  cutOff.release();
  const [{ entry }] = await handled(4);
  expect(await recover(4)).toEqual([entry, entry]);
});
