import { test } from 'vitest';
import { createDatabase } from '../support/postgres.js';
import { startProxy } from '../support/proxy.js';
import { startSingle } from '../support/topologies.js';
import { isDatabaseRefusal } from './load.js';
import { openShop } from './shop.js';

const url = new URL(await createDatabase());
const network = await startProxy({ port: Number(url.port) });
url.port = String(network.port);
const shop = await openShop({
  DATABASE_URL: url.href,
  DATABASE_STATEMENT_TIMEOUT_MS: '3000',
  REDIS_URL: (await startSingle()).url,
});

test('no request hangs on a Postgres that falls silent', () =>
  shop.expectToSurvive(() =>
    shop.load.excusing(isDatabaseRefusal, async () => {
      const silence = network.hold();
      await shop.load.advance({ reads: 8, writes: 4 }).finally(silence.release);
      await shop.recovered();
    }),
  ));
