import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Controller, Get, Req } from '@nestjs/common';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { beforeAll, expect, test } from 'vitest';
import { AdminOnly, Public, ShopperOnly, Storefront } from '@hotshelf/platform';
import { afterFile } from '../support/cleanup.js';
import { startRedis } from '../support/redis.js';
import { ADMIN_KEY, bearer, countStatuses, startApp, type TestApp } from './app.js';

@Storefront()
@Controller()
class SampleController {
  @Get('shelf')
  shelf() {}

  @Get('window')
  window() {}

  @Get('me')
  @ShopperOnly()
  me(@Req() request: any) {
    return request.user;
  }
}

@AdminOnly()
@Controller('admin')
class AdminController {
  @Get()
  get() {}
}

const controllers = [SampleController, AdminController];
const SECRET = 'a-signing-secret-that-only-tests-know';

let app: TestApp;
beforeAll(async () => {
  app = await startApp({ controllers }, { JWT_SECRET: SECRET, TRUST_PROXY: '127.0.0.1' });
});

const from = (address: string) => ({ 'x-forwarded-for': address });
const tryKey = (key: string, address: string, target = app) =>
  target.request('GET', '/v1/admin', { headers: { ...bearer(key), ...from(address) } });
const me = (token: string, target = app) => target.request('GET', '/v1/me', { headers: bearer(token) });
const sign = (claims: object, secret = SECRET, alg = 'HS256') =>
  new SignJWT({ ...claims }).setProtectedHeader({ alg }).sign(Buffer.from(secret));
const times = <T>(count: number, send: () => Promise<T>) => Promise.all(Array.from({ length: count }, send));

test('a route with no access decorator stops the boot, which names it and the fix', async () => {
  @Controller('refunds')
  class RefundsController {
    @Get()
    list() {}
  }
  await expect(startApp({ controllers: [RefundsController] })).rejects.toThrow(
    /RefundsController\.list.*@AdminOnly/,
  );
});

test('a route cannot be both public and protected', () => {
  expect(() => {
    @Public()
    @AdminOnly()
    class Undecided {}
    return Undecided;
  }).toThrow('two access decorators');
});

test('an admin route needs the admin key', async () => {
  expect(await app.request('GET', '/v1/admin')).toMatchObject({
    status: 401,
    headers: { 'www-authenticate': 'Bearer' },
  });
  expect((await tryKey(`${ADMIN_KEY}x`, '192.0.2.1')).status).toBe(401);
  expect((await tryKey(await sign({ sub: 'admin' }), '192.0.2.1')).status).toBe(401);
  expect((await tryKey(ADMIN_KEY, '192.0.2.1')).status).toBe(200);
});

test('parallel wrong keys get 20 answers, and then even the right key waits, at that address only', async () => {
  expect(countStatuses(await times(60, () => tryKey('wrong', '192.0.2.2')))).toEqual({ 401: 20, 429: 40 });
  const late = await tryKey(ADMIN_KEY, '192.0.2.2');
  expect(late.status).toBe(429);
  expect(Number(late.headers['retry-after'])).toBeGreaterThan(1);
  expect((await tryKey(ADMIN_KEY, '192.0.2.3')).status).toBe(200);
});

test('the right key at the end of a burst of wrong ones does not overtake them', async () => {
  const keys = [...Array<string>(30).fill('wrong'), ADMIN_KEY];
  const replies = await Promise.all(
    keys.map((key) =>
      app.app.inject({ url: '/v1/admin', headers: { ...bearer(key), ...from('192.0.2.4') } }),
    ),
  );
  expect(replies.map(({ statusCode }) => statusCode)).toEqual([
    ...Array(20).fill(401),
    ...Array(11).fill(429),
  ]);
});

test('an admin’s parallel requests are never limited', async () => {
  expect(countStatuses(await times(200, () => tryKey(ADMIN_KEY, '192.0.2.5')))).toEqual({ 200: 200 });
});

test('with Redis down the admin still gets in, and wrong keys are still limited', async () => {
  const redis = await startRedis();
  await redis.stop();
  const alone = await startApp({ controllers }, { REDIS_URL: redis.url });
  expect((await tryKey(ADMIN_KEY, '192.0.2.6', alone)).status).toBe(200);
  expect(countStatuses(await times(30, () => tryKey('wrong', '192.0.2.6', alone)))).toEqual({
    401: 20,
    429: 10,
  });
  expect((await tryKey(ADMIN_KEY, '192.0.2.6', alone)).status).toBe(429);
});

test('storefront routes share one limit, which counts refused tokens and ignores an untrusted proxy', async () => {
  const strict = await startApp({ controllers }, { RATE_LIMIT_PER_MINUTE: '3' });
  const replies = [];
  for (const [index, path] of ['shelf', 'window', 'me', 'shelf'].entries()) {
    replies.push(await strict.request('GET', `/v1/${path}`, { headers: from(`192.0.2.${index}`) }));
  }
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 401, 429]);
  expect(replies[3]).toMatchObject({
    headers: { 'ratelimit-policy': '"storefront";q=3;w=60', 'retry-after': expect.stringMatching(/^\d+$/) },
    body: { code: 'rate_limited' },
  });
});

test('a shopper is the subject of a valid token', async () => {
  expect((await me(await sign({ sub: 'zoë@example.com' }))).body).toEqual({ id: 'zoë@example.com' });
});

test.for<[string, () => string | Promise<string>]>([
  ['another secret', () => sign({ sub: 'a' }, `${SECRET}x`)],
  ['another algorithm', () => sign({ sub: 'a' }, SECRET, 'HS512')],
  ['no signature', () => new UnsecuredJWT({ sub: 'a' }).encode()],
  ['a past expiry', () => sign({ sub: 'a', exp: 1 })],
  ['no subject', () => sign({})],
  ['a NUL in its subject', () => sign({ sub: 'a\0' })],
  ['no structure', () => ADMIN_KEY],
])('a token with %s is refused', async ([, token]) => {
  expect((await me(await token())).status).toBe(401);
});

test('with no way to verify tokens, shopper routes answer 401', async () => {
  expect((await me(await sign({ sub: 'a' }), await startApp({ controllers }))).status).toBe(401);
});

test('a provider’s token needs our issuer and audience, and the provider’s outage is a 503', async () => {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  let status = 500;
  const provider = createServer((_, response) => response.writeHead(status).end(keys)).listen(0, '127.0.0.1');
  await once(provider, 'listening');
  afterFile(() => provider.close());
  const shop = await startApp(
    { controllers },
    {
      JWT_JWKS_URL: `http://127.0.0.1:${(provider.address() as AddressInfo).port}/keys`,
      JWT_ISSUER: 'provider',
      JWT_AUDIENCE: 'shop',
    },
  );
  const claims = { sub: 'a', iss: 'provider', aud: 'shop' };
  const statusWith = async (changes: object) => {
    const token = new SignJWT({ ...claims, ...changes }).setProtectedHeader({ alg: 'ES256' });
    return (await me(await token.sign(privateKey), shop)).status;
  };

  expect(await statusWith({})).toBe(503);
  status = 200;
  expect(await statusWith({})).toBe(200);
  expect(await statusWith({ aud: 'another shop' })).toBe(401);
  expect(await statusWith({ iss: 'another provider' })).toBe(401);
  expect((await me(await sign(claims), shop)).status).toBe(401);
});
