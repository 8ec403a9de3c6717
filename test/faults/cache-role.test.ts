import { test } from 'vitest';
import { startSingle } from '../support/topologies.js';
import { openShop } from './shop.js';

const [state, cache] = [
  await startSingle(),
  await startSingle({ settings: ['maxmemory-policy allkeys-lru'] }),
];
const shop = await openShop({ REDIS_URL: state.url, REDIS_CACHE_URL: cache.url });

test.for([
  ['cache', cache.nodes[0]!],
  ['state', state.nodes[0]!],
] as const)('with a Redis for each role, the shop survives the %s one being frozen', ([, server]) =>
  shop.expectToSurvive(async () => {
    server.freeze();
    await shop.load.advance();
    server.thaw();
  }),
);
