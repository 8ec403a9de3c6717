import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { Body, Controller, Delete, Get, Ip, Param, Post, Query, Res } from '@nestjs/common';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { z } from 'zod';
import { AdminOnly, jsonBody, Public, Returns, sendPublic, StreamedBody } from '@hotshelf/platform';
import type { Reply } from '../support/http.js';
import { ADMIN_KEY, bearer, startApp, type TestApp } from './app.js';

const order = z.object({ lines: z.array(z.object({ quantity: z.int().min(1) })) });
const MAX_UPLOAD_BYTES = 3_000_000;

@Public()
@Controller()
class SampleController {
  @Post('orders')
  @Returns(order, 201)
  create(@Body({ schema: order }) body: unknown) {
    return body;
  }

  @Delete('orders/:id')
  remove(@Param('id', { schema: z.uuid() }) id: string) {
    return { id };
  }

  @Get('address')
  address(@Ip() ip: string) {
    return { ip };
  }

  @Post('echo')
  echo(@Body() body: unknown) {
    return { body };
  }

  @Get('pages/:handle')
  page(@Param('handle') handle: string, @Query() query: object, @Res() reply: any) {
    sendPublic(reply, jsonBody({ handle, query }));
  }

  @Post('uploads')
  @AdminOnly()
  async upload(@StreamedBody({ maxBytes: MAX_UPLOAD_BYTES }) body: Readable) {
    return { length: (await text(body)).length };
  }
}

let app: TestApp;
beforeAll(async () => {
  app = await startApp({ controllers: [SampleController] }, { CORS_ORIGINS: 'https://shop.example' });
});

const postJson = (body: string | Buffer) =>
  app.request('POST', '/v1/echo', { body, headers: { 'content-type': 'application/json' } });

function expectProblem(reply: Reply, status: number, code: string) {
  expect(reply.body).toMatchObject({ status, code, detail: expect.any(String) });
  expect(reply.status).toBe(status);
  expect(reply.headers['content-type']).toContain('application/problem+json');
}

test('bad input is refused with the field and the cause', async () => {
  const reply = await app.request('POST', '/v1/orders', { body: { lines: [{ quantity: 0 }] } });
  expectProblem(reply, 400, 'invalid_request');
  expect(reply.body.errors).toEqual([{ field: 'lines.0.quantity', message: expect.stringContaining('>=1') }]);
  expect((await app.request('DELETE', '/v1/orders/7')).body.errors[0].field).toBe('id');
  expect((await app.request('POST', '/v1/orders')).body.errors[0].field).toBe('body');
});

test('a body full of mistakes gets a short answer', async () => {
  const reply = await app.request('POST', '/v1/orders', { body: { lines: Array(5000).fill(0) } });
  expect(reply.body.errors).toHaveLength(20);
});

test('what the server refuses before any route is a problem too', async () => {
  expectProblem(await app.request('GET', '/nowhere'), 404, 'not_found');
  expectProblem(await app.request('POST', '/v1/nowhere', { body: 'text' }), 404, 'not_found');
  expectProblem(await app.request('GET', '/v1/pages/%zz'), 400, 'bad_request');
  expectProblem(await app.request('GET', `/v1/pages/${'a'.repeat(4000)}`), 414, 'uri_too_long');
  expectProblem(await app.request('GET', `/v1/pages/a?q=${'a'.repeat(17_000)}`), 431, 'headers_too_large');
  expectProblem(await app.request('POST', '/v1/echo', { body: 'text' }), 415, 'unsupported_media_type');
  expectProblem(await postJson('{"a":'), 400, 'invalid_json');
  expectProblem(await postJson(Buffer.from('"café"', 'latin1')), 400, 'invalid_json');
  expectProblem(await postJson('{"__proto__":{}}'), 400, 'invalid_request');
  expectProblem(await postJson(`"${'a'.repeat(2 * 1024 * 1024)}"`), 413, 'payload_too_large');
});

test('JSON may nest 32 levels and no more', async () => {
  const nested = (depth: number) => postJson('['.repeat(depth) + ']'.repeat(depth));
  expect((await nested(32)).status).toBe(201);
  expectProblem(await nested(33), 400, 'invalid_request');
  expectProblem(await nested(200_000), 400, 'invalid_request');
});

test('a JSON content type with no body is no error', async () => {
  const headers = { 'content-type': 'application/json' };
  expect((await app.request('DELETE', `/v1/orders/${crypto.randomUUID()}`, { headers })).status).toBe(200);
});

test('text arrives unchanged unless it holds a NUL or half a surrogate pair', async () => {
  const units = fc.constantFrom('a', 'é', '%00', '\\u0000', '😀', '\0', '\ud83d', '\ude00');
  const property = fc.asyncProperty(
    fc.string({ unit: units, maxLength: 3 }),
    fc.boolean(),
    async (value, asKey) => {
      const body = { tags: [asKey ? { [value]: 1 } : value] };
      const isStorable = !value.includes('\0') && Buffer.from(value).toString() === value;
      const reply = await app.request('POST', '/v1/echo', { body });
      expect(reply.body).toMatchObject(
        isStorable ? { body } : { status: 400, errors: [{ field: 'tags.0' }] },
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test('a NUL or half a surrogate pair in the URL is refused', async () => {
  expectProblem(await app.request('GET', '/v1/pages/a%00'), 400, 'invalid_request');
  expectProblem(await app.request('GET', '/v1/pages/%ED%A0%80'), 400, 'bad_request');
  expect((await app.request('GET', '/v1/pages/a?tag=x&q=a%00')).body.errors[0].field).toBe('q');
  expect((await app.request('GET', '/v1/pages/a?q=%ed%a0%80')).body.errors[0].field).toBe('q');
  expect((await app.request('GET', '/v1/pages/a?q=힣%2500')).body.query).toEqual({ q: '힣%00' });
});

test('a handle of 255 characters fits in any script', async () => {
  const handle = '𠮷'.repeat(255);
  expect((await app.request('GET', `/v1/pages/${handle}`)).body.handle).toBe(handle);
});

test('a public read can be revalidated, and everything else is private', async () => {
  const { headers } = await app.request('GET', '/v1/pages/a');
  expect(headers).toMatchObject({
    'cache-control': 'public, max-age=0, must-revalidate',
    'x-content-type-options': 'nosniff',
  });
  const revalidate = (path: string, held: string) =>
    app.request('GET', path, { headers: { 'if-none-match': held } });
  expect(await revalidate('/v1/pages/a', `"old", W/${headers.etag}`)).toMatchObject({
    status: 304,
    body: '',
  });
  expect((await revalidate('/v1/pages/b', headers.etag!)).status).toBe(200);
  expect((await postJson('1')).headers['cache-control']).toBe('private, no-store');
});

test('a request id is repeated only if it is well formed', async () => {
  const send = (id: string) => app.request('GET', '/nowhere', { headers: { 'x-request-id': id } });
  expect(await send('trace-1')).toMatchObject({
    headers: { 'x-request-id': 'trace-1' },
    body: { requestId: 'trace-1' },
  });
  expect((await send('two "words"')).headers['x-request-id']).toMatch(/^[\da-f-]{36}$/);
});

test('a client is the nearest address that is no trusted proxy, however often it calls', async () => {
  const proxied = await startApp(
    { controllers: [SampleController] },
    { TRUST_PROXY: '127.0.0.1, 10.0.0.0/8' },
  );
  const headers = { 'x-forwarded-for': '192.0.2.1, 192.0.2.2, 10.1.2.3' };
  for (let call = 0; call < 3; call++) {
    expect((await proxied.request('GET', '/v1/address', { headers })).body).toEqual({ ip: '192.0.2.2' });
  }
});

test('only the listed origins may call, and they can read errors and limit headers', async () => {
  const origin = 'https://shop.example';
  const preflight = await app.request('OPTIONS', '/v1/orders', {
    headers: {
      origin,
      'access-control-request-method': 'PATCH',
      'access-control-request-headers': 'if-match',
    },
  });
  expect(preflight.headers).toMatchObject({
    'access-control-allow-methods': expect.stringContaining('PATCH'),
    'access-control-allow-headers': 'if-match',
  });
  expect((await app.request('GET', '/v1/pages/%00', { headers: { origin } })).headers).toMatchObject({
    'access-control-allow-origin': origin,
    'access-control-expose-headers': 'RateLimit, RateLimit-Policy, Retry-After, ETag, X-Request-Id',
  });
  const other = await app.request('GET', '/v1/pages/a', { headers: { origin: 'https://other.example' } });
  expect(other.headers).not.toHaveProperty('access-control-allow-origin');
  expect(other.headers.vary).toBe('Origin');
});

test.for(['text/csv', 'application/json', 'application/x-www-form-urlencoded', 'csv', undefined])(
  'an upload with the content type %s reaches its route as bytes',
  async (type) => {
    const body = Buffer.alloc(MAX_UPLOAD_BYTES, '{');
    const reply = await app.admin('POST', '/v1/uploads', {
      body,
      headers: type ? { 'content-type': type } : {},
    });
    expect(reply.body).toEqual({ length: MAX_UPLOAD_BYTES });
  },
);

test('an upload over its limit gets 413, whether or not it declares a length', async () => {
  const body = Buffer.alloc(MAX_UPLOAD_BYTES + 1);
  expectProblem(await app.admin('POST', '/v1/uploads', { body }), 413, 'payload_too_large');
  const chunked = await fetch(`${app.url}/v1/uploads`, {
    method: 'POST',
    headers: bearer(ADMIN_KEY),
    body: new Blob([body, body]).stream(),
    duplex: 'half',
  } as RequestInit);
  expect(chunked.status).toBe(413);
});

test('an upload without the key is refused before its body has arrived', async () => {
  const upload = new AbortController();
  const unfinished = new ReadableStream({ start: (stream) => stream.enqueue(Buffer.from('title')) });
  const reply = await fetch(`${app.url}/v1/uploads`, {
    method: 'POST',
    body: unfinished,
    duplex: 'half',
    signal: upload.signal,
  } as RequestInit);
  upload.abort();
  expect(reply.status).toBe(401);
});

test('the OpenAPI document has the schemas, who may call, and the errors', async () => {
  const { paths, components } = (await app.request('GET', '/openapi.json')).body;
  const { requestBody, responses } = paths['/v1/orders'].post;
  expect(requestBody.content['application/json'].schema.required).toEqual(['lines']);
  expect(responses[201].content['application/json'].schema.required).toEqual(['lines']);
  expect(responses.default.content).toHaveProperty(['application/problem+json']);
  expect(paths['/v1/uploads'].post).toMatchObject({
    security: [{ admin: [] }],
    requestBody: { content: { 'application/octet-stream': {} } },
    responses: { 401: {} },
  });
  expect(Object.keys(components.securitySchemes)).toEqual(['admin', 'shopper', 'visitor']);
  expect(components.schemas.Problem.required).toContain('code');
  expect(Object.keys(paths).slice(-4)).toEqual([
    '/v1/admin/reindex',
    '/health/live',
    '/health/ready',
    '/metrics',
  ]);
});

test('the docs page loads everything from the service itself', async () => {
  const page: string = (await app.request('GET', '/docs')).body;
  const links = [...page.matchAll(/(?:src|href)=["']([^"']+)/g)].map(
    ([, link]) => new URL(link!, `${app.url}/docs`),
  );
  expect(links.length).toBeGreaterThan(3);
  for (const { origin, pathname } of links) {
    expect(origin).toBe(app.url);
    expect((await app.request('GET', pathname)).status).toBe(200);
  }
});
