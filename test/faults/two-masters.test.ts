import { expect, test } from 'vitest';
import { startProxy } from '../support/proxy.js';
import { startSingle } from '../support/topologies.js';
import { eventually, openShop } from './shop.js';

const [old, promoted] = [await startSingle(), await startSingle()].map(({ nodes }) => nodes[0]!);
await promoted.client.replicaof('127.0.0.1', old.port);

/** An address that a failover points at another server, as a managed Redis does with its name. */
async function startAddress() {
  const target = { port: old.port };
  const proxy = await startProxy(target);
  return {
    url: proxy.url,
    failOver() {
      target.port = promoted.port;
      proxy.disconnect();
    },
  };
}

const [early, late] = [await startAddress(), await startAddress()];
const shop = await openShop({ REDIS_URL: early.url }, { REDIS_URL: late.url });
const { load } = shop;

test('the shop survives a failover that one replica hears of long after the other', async () => {
  await eventually(async () => expect(await promoted.client.info('replication')).toContain('link_status:up'));
  const [first] = shop.replicas;
  await shop.expectToSurvive(
    () =>
      load.excusing(
        ({ kind }) => kind === 'stale',
        async () => {
          await promoted.client.replicaof('NO', 'ONE');
          early.failOver();
          await shop.recovered([first]);
          await load.advance({ reads: 600, writes: 200 });
          late.failOver();
          await shop.recovered();
        },
      ),
    { redisLosesData: true },
  );
});
