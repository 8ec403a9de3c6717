import { expect, test } from 'vitest';
import { holdLock } from '../platform/locks.js';
import { startSingle } from '../support/topologies.js';
import { eventually, openShop, readiness } from './shop.js';

const shop = await openShop({ REDIS_URL: (await startSingle()).url, SHUTDOWN_DELAY_MS: '3000' });
const { load, replicas } = shop;

test('the shop survives a replica that is killed outright', () =>
  shop.expectToSurvive(async () => {
    const [victim] = replicas;
    await load.excusing(
      ({ kind, replica }) => kind === 'unreachable' && replica === victim.url,
      async () => {
        await victim.kill('SIGKILL');
        replicas.delete(victim);
      },
    );
    await load.advance();
    // The survivor alone takes over whatever the victim had in hand.
    await shop.handled();
    await shop.addReplica();
  }));

test('a rolling restart fails no request', () =>
  shop.expectToSurvive(async () => {
    for (const replica of Array.from(replicas)) {
      const lock = await holdLock(shop.databaseUrl, 'LOCK TABLE idempotency_keys');
      const inHand = replica.admin('POST', '/v1/admin/points', {
        body: { shopperId: 'patient', points: 1 },
        headers: { 'idempotency-key': replica.url },
      });
      await lock.reached();

      const exited = replica.kill('SIGTERM');
      // As a load balancer does: requests keep coming until it has seen the replica unready.
      await eventually(async () => expect(await readiness(replica)).toBe(503));
      replicas.delete(replica);
      await eventually(() => expect(readiness(replica)).rejects.toThrow('fetch failed'));
      await lock.lift();

      expect((await inHand).status).toBe(201);
      expect(await exited).toBe(0);
      await shop.addReplica();
      await load.advance();
    }
  }));
