import { LeaderboardService, PERIODS, PriceIndexService, TypeaheadService } from '@hotshelf/redis';
import { expect, it } from 'vitest';
import { create, patch } from '../catalog/shop.js';
import { hasFeature } from '../support/features.js';
import { ended, numbered, upload } from '../support/imports.js';
import { deployment, eventually, inspect, startReplica } from '../redis/support.js';
import { startRedis } from '../support/redis.js';
import { startService } from '../support/service.js';

const FEATURES = ['imports', 'loyalty', 'suggest', 'trending'];
const READS = ['products?sort=price', 'search/suggest?q=m', 'leaderboard?period=week', 'trending'];
const TITLES = ['Mug', 'Mat', 'Map'];

it.runIf(FEATURES.every(hasFeature))(
  'after FLUSHALL under load no request fails, and every index returns equal to Postgres',
  async () => {
    const server = await startRedis();
    const shop = await startService({ REDIS_URL: server.url, REDIS_NAMESPACE: 'shop' });
    const redis = inspect(server.url);
    await ended(shop, await upload(shop, numbered('Old', 100)));

    const liveCopies = async () => {
      const keys = ['prices', 'suggestions', 'loyalty'].map((name) => `shop:index:{index:${name}}`);
      const copies = (await redis.mget(keys)).map((state) => JSON.parse(state ?? '{}').live?.copy);
      expect(copies).not.toContain(undefined);
      return copies as [string, string, string];
    };

    const statuses = new Set<number>();
    const send = async (...request: Parameters<typeof shop.request>) => {
      statuses.add((await (request[1].includes('/admin/') ? shop.admin : shop.request)(...request)).status);
    };
    const [edited, hidden] = [await create(shop, {}), await create(shop, {})];
    const steps: ((n: number) => Promise<unknown>)[] = [
      (n) => patch(shop, edited.id, { title: TITLES[n % 3], variants: [{ price: n }] }),
      (n) => patch(shop, hidden.id, { status: n % 2 ? 'draft' : 'active' }),
      async (n) => {
        const { id } = await create(shop, { title: n < 20 ? 'Mop' : 'New', variants: [{ price: n % 5 }] });
        await send('POST', `/v1/products/${id}/views`);
        if (n % 2) await send('DELETE', `/v1/admin/products/${id}`);
      },
      (n) => send('POST', '/v1/admin/points', { body: { shopperId: `s${n % 7}`, points: 1 + (n % 3) } }),
      (n) => send('GET', `/v1/${READS[n % READS.length]}`),
    ];
    const rounds = steps.map(() => 0);
    let isLoaded = true;
    const load = Promise.all(
      steps.map(async (step, index) => {
        while (isLoaded) await step(rounds[index]!++);
      }),
    );
    const everyStepRuns = () => {
      const before = [...rounds];
      return eventually(() =>
        expect(rounds.filter((count, index) => count < before[index]! + 5)).toEqual([]),
      );
    };
    const flushes = async () => {
      await eventually(liveCopies);
      await everyStepRuns();
      await redis.flushall();
      await eventually(liveCopies);
      await everyStepRuns();
    };
    await Promise.all([load, flushes().finally(() => (isLoaded = false))]);
    expect(statuses).toEqual(new Set([200, 201, 204]));

    // Read from Redis itself, since a route would hide a missing index by asking Postgres.
    await eventually(async () => expect(await shop.sql('SELECT FROM outbox')).toEqual([]));
    const { app } = await startReplica(deployment({ url: server.url, namespace: 'shop' }));
    const [prices, suggestions, boards] = await liveCopies();

    const priced = [];
    for (let after, isLast = false; !isLast; isLast = !after) {
      const page = await app.get(PriceIndexService).page(prices, { limit: 250, after });
      priced.push(...page.items);
      after = page.next;
    }
    expect(priced).toEqual(await shop.sql('SELECT id, min_price::int AS price FROM listings ORDER BY 2, 1'));

    const typeahead = app.get(TypeaheadService);
    expect(await typeahead.size(suggestions)).toBe(priced.length);
    for (const word of [...TITLES, 'Mop', 'Old']) {
      const { ids } = await typeahead.search(suggestions, word, { limit: 100 });
      const rows = await shop.sql(
        `SELECT id FROM products WHERE status = 'active' AND title ^@ $1 ORDER BY id`,
        [word],
      );
      expect(ids.toSorted()).toEqual(rows.map(({ id }) => id));
    }

    for (const period of PERIODS) {
      expect(await app.get(LeaderboardService).top(boards, { period })).toEqual(
        await shop.sql(
          `SELECT alias AS member, points::int, (rank() OVER (ORDER BY points DESC))::int FROM loyalty_totals
         WHERE period = $1 ORDER BY points DESC, alias DESC`,
          [period],
        ),
      );
    }
  },
);
