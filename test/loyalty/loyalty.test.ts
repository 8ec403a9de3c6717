import { defineStream, periodStart } from '@hotshelf/redis';
import { beforeAll, expect, it } from 'vitest';
import { queuedBehind } from '../catalog/shop.js';
import { eventually, inspect } from '../redis/support.js';
import { startRedis } from '../support/redis.js';
import { type Service, startService } from '../support/service.js';
import { JWT_SECRET, signedIn } from '../support/shoppers.js';

const [ANN, BOB, CY, DEE, EVE] = [
  'ann@example.com',
  'auth0|bob',
  'cy/{ż}',
  'dee@example.com',
  'eve@example.com',
] as const;

let service: Service;
let redis: Awaited<ReturnType<typeof startRedis>>;

const award = (shopperId: string, points: unknown, headers = {}) =>
  service.admin('POST', '/v1/admin/points', { body: { shopperId, points }, headers });

async function as(sub: string, method: string, path: string) {
  return service.request(method, `/v1/${path}`, { headers: await signedIn(sub) });
}

const following = (id: string) => `me/following/${encodeURIComponent(id)}`;
const ids = ({ body }: { body: any }) => body.items.map((item: any) => item.shopperId);
const mutual = async (sub: string, other: string) => ids(await as(sub, 'GET', `${following(other)}/mutual`));
const me = async (sub: string, period = 'all') =>
  (await as(sub, 'GET', `me/leaderboard?period=${period}`)).body.me;

/** Until the boards are built and every event has reached them. */
async function settled() {
  const client = inspect(redis.url);
  await eventually(async () => {
    expect(await client.get(`${service.env.REDIS_NAMESPACE}:index:{index:loyalty}`)).toContain('"live"');
    expect(await service.sql('SELECT FROM outbox')).toEqual([]);
  });
}

const everyAnswer = () =>
  Promise.all(
    ['all', 'month', 'week'].flatMap((period) =>
      [ANN, DEE, EVE].flatMap((sub) =>
        [
          `leaderboard?period=${period}&limit=2`,
          `leaderboard?period=${period}`,
          `me/leaderboard?period=${period}`,
          `${following(BOB)}/mutual`,
        ].map(async (path) => {
          const { status, body } = await as(sub, 'GET', path);
          expect(status).toBe(200);
          return body;
        }),
      ),
    ),
  );

/** With the totals out of reach, only Redis can answer. */
async function withoutTotals<T>(read: () => Promise<T>) {
  await service.sql('ALTER TABLE loyalty_totals RENAME TO hidden');
  try {
    return await read();
  } finally {
    await service.sql('ALTER TABLE hidden RENAME TO loyalty_totals');
  }
}

beforeAll(async () => {
  redis = await startRedis();
  service = await startService({ JWT_SECRET, REDIS_URL: redis.url });
  for (const id of [ANN, BOB, CY]) await award(id, 50);
  await award(DEE, 55);
  await award(DEE, -15);
  for (const id of [BOB, DEE, EVE]) await as(ANN, 'PUT', following(id));
  for (const id of [CY, DEE]) await as(BOB, 'PUT', following(id));
});

it('shows everyone under aliases, with shared ranks, in a response that any cache may hold', async () => {
  await settled();
  const { body, headers } = await service.request('GET', '/v1/leaderboard');
  const alias = expect.stringMatching(/^[\w-]{16}$/);
  const first = { rank: 1, alias, points: 50 };
  expect(body).toEqual({ items: [first, first, first, { rank: 4, alias, points: 40 }] });
  expect(headers).toMatchObject({
    'cache-control': 'public, max-age=0, must-revalidate',
    vary: 'Authorization',
  });
  const again = await service.request('GET', '/v1/leaderboard', {
    headers: { 'if-none-match': headers.etag! },
  });
  expect(again.status).toBe(304);
  for (const [id, rank] of Object.entries({ [ANN]: 1, [BOB]: 1, [CY]: 1, [DEE]: 4 }))
    expect(await me(id)).toMatchObject({ rank, shopperId: id });
});

it('names only the caller and those they follow, and then in private', async () => {
  const reply = await as(ANN, 'GET', 'leaderboard');
  expect(new Set(ids(reply))).toEqual(new Set([ANN, BOB, DEE, undefined]));
  expect(reply.headers['cache-control']).toBe('private, no-store');
  expect(ids(await as(DEE, 'GET', 'leaderboard'))).toEqual([undefined, undefined, undefined, DEE]);
  expect(await mutual(ANN, BOB)).toEqual([DEE]);
});

it('ranks me among those I follow, with or without points, and among everyone', async () => {
  const { body } = await as(ANN, 'GET', 'me/leaderboard?period=week');
  expect(body.items).toMatchObject([
    { rank: 1 },
    { rank: 1 },
    { rank: 3, shopperId: DEE },
    { rank: 4, points: 0, shopperId: EVE },
  ]);
  expect(ids(await as(ANN, 'GET', 'me/leaderboard?limit=2')).sort()).toEqual([ANN, BOB]);
  expect((await as(EVE, 'GET', 'me/leaderboard')).body).toMatchObject({
    items: [{ rank: 1, points: 0, shopperId: EVE }],
    me: { rank: null, points: 0 },
  });
});

it('gives a shopper another alias in another shop, so that an id alone does not tell it', async () => {
  const other = await startService();
  await other.admin('POST', '/v1/admin/points', { body: { shopperId: ANN, points: 1 } });
  const aliases = async (shop: Service) =>
    (await shop.request('GET', '/v1/leaderboard')).body.items.map((item: any) => item.alias);
  await eventually(async () => expect(await aliases(other)).toHaveLength(1));
  const { alias } = await me(ANN);
  expect(await aliases(service)).toContain(alias);
  expect(await aliases(other)).not.toContain(alias);
  await other.kill();
});

it('counts an award once, however often its request or its event is repeated', async () => {
  const key = { 'idempotency-key': 'order-1' };
  for (const reply of await Promise.all([award('fay', 7, key), award('fay', 7, key), award('fay', 7, key)]))
    expect(reply).toMatchObject({ status: 201, body: { shopperId: 'fay', points: 7, total: 7 } });
  expect((await award('fay', 8, key)).status).toBe(422);
  const event = { alias: (await me('fay')).alias, at: new Date() };
  await service.sql(`INSERT INTO outbox (stream, payload) SELECT $1, $2 FROM generate_series(1, 3)`, [
    defineStream('points'),
    event,
  ]);
  await settled();
  for (const period of ['all', 'month', 'week']) expect((await me('fay', period)).points).toBe(7);
  expect(await service.sql(`SELECT points FROM loyalty_ledger WHERE shopper_id = 'fay'`)).toEqual([
    { points: 7 },
  ]);
});

it('loses none of the awards that are sent together', async () => {
  await Promise.all(Array.from({ length: 20 }, () => award('gil', 1)));
  await settled();
  expect(await me('gil', 'week')).toMatchObject({ points: 20 });
});

it('builds the boards again after FLUSHALL, leaving past periods out of the present ones', async () => {
  for (const period of ['month', 'week'] as const) {
    const last = periodStart(period, new Date(periodStart(period, new Date()).getTime() - 1));
    await service.sql(`UPDATE loyalty_totals SET starts_at = $2 WHERE period = $1 AND points = 20`, [
      period,
      last,
    ]);
  }
  await inspect(redis.url).flushall();
  const meanwhile = await everyAnswer();
  await settled();
  expect(await withoutTotals(everyAnswer)).toEqual(meanwhile);
  expect([await me('gil'), await me('gil', 'month'), await me('gil', 'week')]).toMatchObject([
    { points: 20 },
    { rank: null },
    { rank: null },
  ]);
});

it('answers mutual friends from sets, and never from one that is out of date', async () => {
  const client = inspect(redis.url);
  expect(await mutual(ANN, BOB)).toEqual([DEE]);
  await service.sql('ALTER TABLE follows RENAME TO hidden');
  const fromSets = await mutual(ANN, BOB).finally(() => service.sql('ALTER TABLE hidden RENAME TO follows'));
  expect(fromSets).toEqual([DEE]);

  const key = `${service.env.REDIS_NAMESPACE}:following:${ANN}`;
  const old = await client.dumpBuffer(key);
  expect((await as(ANN, 'PUT', following(CY))).status).toBe(204);
  expect(await mutual(ANN, BOB)).toEqual([CY, DEE]);
  // As a slow rebuild, or a failover, would leave it.
  await client.restore(key, 0, old, 'REPLACE');
  expect(await mutual(ANN, BOB)).toEqual([CY, DEE]);
  expect((await as(BOB, 'DELETE', following(CY))).status).toBe(204);
  expect(await mutual(ANN, BOB)).toEqual([DEE]);
  expect(await mutual(ANN, 'nobody')).toEqual([]);
  expect(ids(await as(ANN, 'GET', 'me/following'))).toEqual([BOB, CY, DEE, EVE]);
});

it('keeps the id of a followed shopper out of the log', async () => {
  expect((await as('ida', 'PUT', following('private-person'))).status).toBe(204);
  expect((await as('ida', 'POST', following('private-person'))).status).toBe(404);
  await expect.poll(service.logs).toMatch(/"POST \/v1\/me\//);
  expect(service.logs()).not.toContain('private-person');
  expect(service.logs()).toContain('PUT /v1/me/following/:shopperId');
});

it('stops at 1,000 follows, even when they are sent together', async () => {
  await as('hal', 'PUT', following('first'));
  await service.sql(`INSERT INTO follows SELECT 'hal', n::text FROM generate_series(2, 999) n`);
  const replies = await queuedBehind(
    service,
    'LOCK follows',
    ['x', 'y'].map((id) => () => as('hal', 'PUT', following(id))),
  );
  expect(replies).toMatchObject([{ status: 204 }, { status: 409, body: { code: 'too_many_follows' } }]);
  expect((await as('hal', 'PUT', following('x'))).status).toBe(204);
  expect(await mutual('hal', 'hal')).toHaveLength(1000);
});

it('refuses bad input by naming the field, and callers without a token', async () => {
  const refusals = [
    ...[0, 1.5, '5', 1e10].map((points) => ['points', award(ANN, points)] as const),
    ...['', 'x'.repeat(256), 'a\0'].map((id) => ['shopperId', award(id, 1)] as const),
    ['shopperId', as(ANN, 'PUT', following(ANN))],
    ['shopperId', as(ANN, 'PUT', following('x'.repeat(256)))],
    ['period', as(ANN, 'GET', 'leaderboard?period=year')],
    ['limit', as(ANN, 'GET', 'me/leaderboard?limit=101')],
  ] as const;
  for (const [field, reply] of refusals)
    expect(await reply).toMatchObject({ status: 400, body: { errors: [{ field }] } });
  for (const path of ['me/leaderboard', 'me/following'])
    expect((await service.request('GET', `/v1/${path}`)).status).toBe(401);
  expect((await as(ANN, 'POST', 'admin/points')).status).toBe(401);
});

it('takes the blank fields of a form as not given', async () => {
  const { status, body } = await as(ANN, 'GET', 'me/leaderboard?period=&limit=');
  expect(status).toBe(200);
  expect(body.me).toEqual(await me(ANN, 'all'));
});

it('refuses an award that would make a total inexact, and keeps none of it', async () => {
  await award('ida', 123);
  await settled();
  await service.sql(`UPDATE loyalty_totals SET points = $1 WHERE points = 123 AND period = 'all'`, [
    Number.MAX_SAFE_INTEGER,
  ]);
  expect(await award('ida', 1)).toMatchObject({ status: 409, body: { code: 'points_out_of_range' } });
  expect((await award('ida', -1)).body.total).toBe(Number.MAX_SAFE_INTEGER - 1);
  await settled();
  expect(await me('ida', 'week')).toMatchObject({ points: 122 });
});

it('gives the same answers while Redis is down, and keeps the points and follows of that time', async () => {
  const fromRedis = await withoutTotals(everyAnswer);
  await redis.stop();
  expect(await everyAnswer()).toEqual(fromRedis);
  await award(EVE, 45);
  await as(BOB, 'PUT', following(EVE));
  expect(await mutual(ANN, BOB)).toEqual([DEE, EVE]);
  const fromPostgres = await everyAnswer();
  await redis.start();
  await settled();
  expect(await eventually(() => withoutTotals(everyAnswer))).toEqual(fromPostgres);
});
