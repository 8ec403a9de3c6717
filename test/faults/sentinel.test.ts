import { expect, test } from 'vitest';
import { startSentinel } from '../support/topologies.js';
import { eventually, openShop } from './shop.js';

const set = await startSentinel({ failAfterMs: 2000 });
const shop = await openShop({ REDIS_URL: set.url });
const { load } = shop;

test('the shop survives a Sentinel failover after the master is killed', () =>
  shop.expectToSurvive(
    async () => {
      const old = await set.master();
      await old.kill();
      await eventually(async () => expect((await set.master()).port).not.toBe(old.port));
      await shop.recovered();
      await old.start();
    },
    { redisLosesData: true },
  ));

test('the shop survives a Sentinel failover while the old master still takes writes', async () => {
  await eventually(async () => expect(await set.replicas()).toHaveLength(1));
  await shop.expectToSurvive(
    () =>
      load.excusing(
        // Until both replicas have heard of it, each may be using a different master.
        ({ kind }) => kind === 'stale',
        async () => {
          await set.failover();
          await shop.recovered();
        },
      ),
    { redisLosesData: true },
  );
});
