import { cpSync, rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { scratchPath } from '../support/scratch.js';
import { startSingle } from '../support/topologies.js';
import { openShop } from './shop.js';

const { url, nodes } = await startSingle();
const server = nodes[0]!;
const shop = await openShop({ REDIS_URL: url });
const { load } = shop;

test('the shop survives a Redis that is killed', () =>
  shop.expectToSurvive(async () => {
    await server.kill();
    await load.advance();
    await server.start();
  }));

test('the shop survives a Redis that is frozen', () =>
  shop.expectToSurvive(async () => {
    server.freeze();
    await load.advance();
    server.thaw();
  }));

test('the shop survives a Redis that is flushed, and again while it rebuilds', () =>
  shop.expectToSurvive(
    async () => {
      for (let flush = 0; flush < 3; flush++) {
        await server.client.flushall();
        await load.advance({ reads: 50, writes: 5 });
      }
    },
    { redisLosesData: true },
  ));

test('the shop survives a Redis that is out of memory', () =>
  shop.expectToSurvive(async () => {
    await server.client.config('SET', 'maxmemory', 1);
    await load.advance();
    expect(await server.client.info('errorstats')).toContain('errorstat_OOM');
    await server.client.config('SET', 'maxmemory', 0);
  }));

test('the shop survives a Redis that restarts from an older snapshot', () =>
  shop.expectToSurvive(
    async () => {
      const snapshot = scratchPath();
      onTestFinished(() => rmSync(snapshot, { recursive: true, force: true }));
      server.freeze();
      cpSync(server.folder, snapshot, { recursive: true });
      server.thaw();
      await load.advance({ writes: 100 });
      // Otherwise the outbox would still hold these writes, and mend the indexes with no need of a rebuild.
      await shop.handled();

      await server.kill();
      rmSync(server.folder, { recursive: true });
      cpSync(snapshot, server.folder, { recursive: true });
      await server.start();
    },
    { redisLosesData: true },
  ));
