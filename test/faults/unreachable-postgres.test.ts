import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { LOOPBACK } from '../../tools/servers/ports.js';
import { startService } from '../support/service.js';

test('a Postgres that cannot be reached at boot is tried again, and then named by its setting', async () => {
  const hangsUp = createServer((client) => client.destroy()).listen(0, LOOPBACK);
  await once(hangsUp, 'listening');
  onTestFinished(() => void hangsUp.close());
  const url = `postgres://shop:secret@${LOOPBACK}:${(hangsUp.address() as AddressInfo).port}/shop`;
  await expect(startService({ DATABASE_URL: url })).rejects.toThrow(
    /Retrying.*could not start: Cannot open the database that DATABASE_URL names: \w/s,
  );
});
