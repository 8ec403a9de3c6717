import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import openapiTS, { astToString } from 'openapi-typescript';
import { format, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import { startService } from '../support/service.js';

const REGENERATE = 'npx vitest run test/storefront --update';

/** The routes that the page calls. Each feature has a file of its own, which is left alone once it is removed. */
const ROUTES = {
  catalog: [
    '/v1/shop',
    '/v1/categories',
    '/v1/facets',
    '/v1/products',
    '/v1/products/{handle}',
    '/v1/products/{handle}/views',
  ],
  'recently-viewed': ['/v1/me/recently-viewed'],
  suggest: ['/v1/search/suggest'],
  trending: ['/v1/trending'],
};

const service = await startService();
const { body: document } = await service.request('GET', '/openapi.json');

/** The named schemas that `part` refers to, directly or not. */
function schemasOf(part: unknown, found: Record<string, unknown> = {}) {
  for (const [, name = ''] of JSON.stringify(part).matchAll(/"#\/components\/schemas\/([^"]+)"/g)) {
    if (name in found) continue;
    found[name] = document.components.schemas[name];
    schemasOf(found[name], found);
  }
  return found;
}

test.for(Object.entries(ROUTES))(
  'the page’s types for %s are those of the OpenAPI document',
  async ([feature, routes], { skip }) => {
    const served = routes.filter((route) => route in document.paths);
    skip(served.length === 0, 'The feature has been removed');
    const paths = Object.fromEntries(served.map((route) => [route, document.paths[route]]));
    const types = await openapiTS({ ...document, paths, components: { schemas: schemasOf(paths) } });

    const file = fileURLToPath(
      new URL(`../../apps/storefront/page/api/generated/${feature}.ts`, import.meta.url),
    );
    const source = `// Generated from /openapi.json by \`${REGENERATE}\`.\n\n${astToString(types)}`;
    const formatted = await format(source, { ...(await resolveConfig(file)), filepath: file });
    await expect(formatted, `The API has changed. Run: ${REGENERATE}`).toMatchFileSnapshot(file);
  },
);

test('the page is served at / whatever its query, may run only its own scripts, and is never stale', async () => {
  const { status, headers, body } = await service.request('GET', '/?product=mug');

  expect(status).toBe(200);
  expect(body).toContain('<title>Hotshelf</title>');
  expect(headers).toMatchObject({ 'content-type': 'text/html; charset=utf-8', 'cache-control': 'no-cache' });
  expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(headers['content-security-policy']).not.toContain('unsafe');
  expect([headers.etag, headers['last-modified']]).toEqual([undefined, undefined]);
});

test('every file that the page names comes from the service, and may be cached for good', async () => {
  const { body } = await service.request('GET', '/');
  const files = [...body.matchAll(/<(?:script|link|img)\s[^>]*(?:src|href)="([^"]+)"/g)].map(
    ([, url]) => url,
  );

  expect(new Set(files.map((file) => extname(file)))).toEqual(new Set(['.css', '.js', '.svg']));
  for (const file of files) {
    expect(await service.request('GET', file)).toMatchObject({
      status: 200,
      headers: { 'cache-control': 'public, max-age=31536000, immutable' },
    });
  }
});

test.for([
  '/main.ts',
  '/assets/',
  '/assets/missing.js',
  '/assets/..%2Findex.html',
  `/assets/${'a'.repeat(300)}`,
])('a path that is no file of the page is refused with a problem (%$)', async (path) => {
  const { status, headers } = await service.request('GET', path);

  expect([403, 404]).toContain(status);
  expect(headers['content-type']).toContain('application/problem+json');
});
