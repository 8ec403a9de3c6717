import calculateSlot from 'cluster-key-slot';
import { expect, test } from 'vitest';
import { startCluster } from '../support/topologies.js';
import { eventually, openShop } from './shop.js';

const cluster = await startCluster({ failAfterMs: 2000 });
const shop = await openShop({ REDIS_URL: cluster.url });
const { load } = shop;

test('the shop survives the move of every slot in use', () =>
  shop.expectToSurvive(async () => cluster.moveSlots(await cluster.usedSlots())));

test('the shop survives slots that stay half moved', () =>
  shop.expectToSurvive(async () => {
    const masters = await cluster.masters();
    // The keys that scripts use together: streams, indexes and locks.
    const keys = await Promise.all(masters.map(({ client }) => client.keys('*}|*')));
    const moves = [];
    for (const [index, ofMaster] of keys.entries()) {
      for (const [slot, oneKey] of new Map(ofMaster.map((key) => [calculateSlot(key), key]))) {
        const move = await cluster.beginMove(slot, masters[(index + 1) % masters.length]!);
        await move.moveKeys([oneKey]);
        moves.push(move);
      }
    }
    await load.advance();
    for (const move of moves) await move.finish();
  }));

test('the shop survives the loss of the Cluster master that carries invalidations', () =>
  shop.expectToSurvive(
    async () => {
      const lost = await cluster.masterOf(shop.redis.keyspace('cache-state').grouped('bus'));
      await lost.kill();
      await load.advance();
      await eventually(async () => expect(await cluster.masters()).toHaveLength(3));
      await shop.recovered();
      await lost.start();
      await cluster.settled();
    },
    { redisLosesData: true },
  ));
