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
