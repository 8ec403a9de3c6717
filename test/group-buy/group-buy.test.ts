import { randomUUID } from 'node:crypto';
import { beforeAll, expect, it } from 'vitest';
import { holdLock } from '../platform/locks.js';
import { eventually, inspect } from '../redis/support.js';
import { startRedis } from '../support/redis.js';
import { type Service, startService } from '../support/service.js';
import { JWT_SECRET, signedIn } from '../support/shoppers.js';

const WISH = { category: 'outerwear/jackets', budget: 10_000 };

let service: Service;
let redis: Awaited<ReturnType<typeof startRedis>>;

beforeAll(async () => {
  redis = await startRedis();
  service = await startService({ JWT_SECRET, REDIS_URL: redis.url });
});

async function as(sub: string, method: string, path: string, body?: unknown) {
  const headers = await signedIn(sub);
  return service.request(method, `/v1/group-buys/tickets${path}`, { headers, body });
}

async function join(region: string, wish = {}, sub: string = randomUUID()) {
  const reply = await as(sub, 'POST', '', { ...WISH, region, ...wish });
  const path = `/${reply.body.id}`;
  return { ...reply, get: () => as(sub, 'GET', path), cancel: () => as(sub, 'DELETE', path) };
}

const membersIn = (region: string) =>
  service.sql('SELECT match_id, budget::int FROM group_buy_members WHERE region = $1 ORDER BY 2', [region]);
const stored = (region: string) =>
  eventually(async () => {
    const members = await membersIn(region);
    expect(members).toHaveLength(3);
    return members;
  });

it('groups three shoppers of one region and category by budget, however they spell them', async () => {
  const apart = [
    await join('berlin', { budget: 20_000 }),
    await join('paris'),
    await join('berlin', { category: 'shoes' }),
  ];
  const group = [
    await join('berlin'),
    await join(' Berlin', { budget: 10_400 }),
    await join('BERLIN', { category: 'Outerwear > Jackets', budget: 9700 }),
  ];
  expect(group[0]).toMatchObject({ status: 201, body: { status: 'waiting', matchId: null } });
  const members = await stored('berlin');
  expect(members.map(({ budget }) => budget)).toEqual([9700, 10_000, 10_400]);
  const matchId = members[0].match_id;
  for (const { get, cancel, body } of group) {
    expect((await get()).body).toEqual({ id: body.id, status: 'matched', matchId });
    expect(await cancel()).toMatchObject({ status: 409, body: { code: 'already_matched', matchId } });
    expect((await as('stranger', 'GET', `/${body.id}`)).status).toBe(404);
  }
  for (const { get } of apart) expect((await get()).body.status).toBe('waiting');
});

it('takes a path with a slash in a name for the same category as its slug', async () => {
  const bySlug = await join('bern', { category: 'electronics/tv-video' }, 'eva');
  const byPath = await join('bern', { category: 'Electronics > TV/Video' }, 'eva');
  expect([byPath.status, byPath.body.id]).toEqual([201, bySlug.body.id]);
});

it('gives a shopper one ticket in a pool, which only they can see and cancel', async () => {
  const { body, get, cancel } = await join('oslo', {}, 'ann');
  expect((await join('oslo', {}, 'ann')).body).toEqual(body);
  expect(await join('oslo', { budget: 5 }, 'ann')).toMatchObject({
    status: 409,
    body: { ticketId: body.id },
  });
  for (const method of ['GET', 'DELETE']) expect((await as('bob', method, `/${body.id}`)).status).toBe(404);
  expect([(await cancel()).status, (await cancel()).status]).toEqual([204, 204]);
  expect((await get()).body).toEqual({ ...body, status: 'cancelled' });
});

it('refuses bad input by its field, and a shopper who opens pool after pool', async () => {
  for (const wish of [
    { region: ' ' },
    { category: ' > ' },
    { budget: 0 },
    { budget: 1.5 },
    { budget: 1e300 },
  ]) {
    const { status, body } = await join('rome', wish);
    expect([status, body.errors[0].field]).toEqual([400, Object.keys(wish)[0]]);
  }
  expect((await as('ann', 'GET', '/1')).status).toBe(400);
  expect((await service.request('POST', '/v1/group-buys/tickets', { body: WISH })).status).toBe(401);

  const replies = await Promise.all(
    Array.from({ length: 101 }, (_, index) => join(`r${index}`, {}, 'eager')),
  );
  expect(replies.map(({ status }) => status).filter((status) => status !== 201)).toEqual([429]);
  expect((await join('rome')).status).toBe(201);
});

it('reports a match only once it is in Postgres, even to a cancel that lost', async () => {
  await service.sql('ALTER TABLE group_buy_members ADD CONSTRAINT refuse CHECK (false) NOT VALID');
  const lock = await holdLock(service.env.DATABASE_URL, 'LOCK group_buy_members IN SHARE MODE');
  const [first] = [await join('lima'), await join('lima'), await join('lima')];
  await lock.reached();
  await lock.lift();
  for (const reply of [await first.get(), await first.cancel()]) {
    expect([reply.status, reply.body.matchId]).toEqual([500, undefined]);
  }

  await service.sql('ALTER TABLE group_buy_members DROP CONSTRAINT refuse');
  const { status, body } = await first.cancel();
  expect(status).toBe(409);
  expect((await membersIn('lima')).map((row) => row.match_id)).toEqual(Array(3).fill(body.matchId));
});

it('keeps a ticket in its first match when Redis goes back in time', async () => {
  const client = inspect(redis.url);
  const [first] = [await join('kyiv'), await join('kyiv')];
  const keys = await client.keys('*:match:{*');
  const dumps = await Promise.all(keys.map((key) => client.dumpBuffer(key)));
  await join('kyiv');
  const members = await stored('kyiv');

  await Promise.all(keys.map((key, index) => client.restore(key, 0, dumps[index]!, 'REPLACE')));
  const late = await join('kyiv');
  await eventually(async () => expect((await late.get()).body.status).toBe('expired'));
  expect(await membersIn('kyiv')).toEqual(members);
  expect((await first.get()).body.matchId).toBe(members[0].match_id);
});

it('keeps a reported match through a flush and an outage, which only waiting tickets feel', async () => {
  const [first, waiting] = [await join('pune'), await join('goa'), await join('pune'), await join('pune')];
  const matchId = (await stored('pune'))[0].match_id;
  await inspect(redis.url).flushall();
  expect((await first.get()).body.matchId).toBe(matchId);
  expect((await waiting.get()).status).toBe(404);
  await Promise.all([join('goa'), join('goa'), join('goa')]);
  await stored('goa');

  await redis.stop();
  expect(await first.cancel()).toMatchObject({ status: 409, body: { matchId } });
  expect([(await waiting.get()).status, (await join('goa')).status]).toEqual([503, 503]);
});
