import fc from 'fast-check';
import { beforeAll, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { encodeCursor, SORTS } from '../../apps/product-service/src/catalog/listing/cursor.js';
import { hasFeature } from '../support/features.js';
import type { Service } from '../support/service.js';
import { signedIn } from '../support/shoppers.js';
import { type Request, requestsFor, send } from './requests.js';
import { runs, SCALE } from './runs.js';
import { startShop, STOREFRONT_API_KEY, succeeding } from './shop.js';

/** In everything that only its owner may see. */
const PRIVATE = 'hush-hush';
/** A public product, which only the other shopper has in their history. */
const SEEN_BY_OTHER = 'seen-by-one';
/** Known to the callers, and a UUID so that it can be tried as a visitor id too. */
const OTHER_SHOPPER = '11111111-1111-4111-8111-111111111111';
const ODD_SHOPPER = `}{*\n'"${'😀'.repeat(249)}`;
const VISITOR = '22222222-2222-4222-8222-222222222222';
/** What the document's `default` stands for. It would otherwise allow any status. */
const REFUSALS_OF_ANY_ROUTE = [400, 413, 414, 415, 431];
/** What makes things comes first, and what removes them last. */
const METHODS = ['POST', 'PUT', 'PATCH', 'GET', 'DELETE'];

let service: Service;
let document;
let callers: { name: string; schemes: string[]; headers: Record<string, string> }[];
let other: ReturnType<typeof succeeding>;
let othersTicket: string | undefined;

/** Real values by name, and ids by their resource. Answers add to them, so a new resource's ids are found. */
const known: Record<string, string[]> = {
  shopperId: [OTHER_SHOPPER, ODD_SHOPPER, 'ann'],
  'X-Visitor-Id': [OTHER_SHOPPER, VISITOR],
  'Idempotency-Key': ['again'],
  dryRun: ['true', 'false'],
  q: ['mug', 'M-1', 'hush'],
  category: ['home', 'home/kitchen'],
  cursor: SORTS.flatMap((sort) =>
    [[0], [2 ** 53 - 1], [2, 2 ** 53 - 1], [1e13, VISITOR], ['\u{10ffff}', VISITOR]].map((position) =>
      encodeCursor(sort, position),
    ),
  ),
};

function existing(name: string, parent: string): string[] {
  if (name === 'id') return known[parent] ?? [];
  return known[name] ?? (/^(productI|i)ds?$/.test(name) ? known.products : []);
}

function learn(value: unknown, resource: string): void {
  if (typeof value !== 'object' || value === null || JSON.stringify(value).includes(PRIVATE)) return;
  for (const [key, inner] of Object.entries(value)) {
    const name = { id: resource, handle: 'handle', vendor: 'vendor' }[key];
    if (typeof name === 'string' && typeof inner === 'string') (known[name] ??= []).push(inner);
    else learn(inner, key === 'items' || Array.isArray(value) ? resource : key);
  }
}

/** Routes that show the other shopper what is theirs. */
const othersPaths: string[] = [];
const othersData = () => Promise.all(othersPaths.map((path) => other('GET', path)));

beforeAll(async () => {
  service = await startShop();
  document = (await service.request('GET', '/openapi.json')).body;
  const adminKey = { authorization: `Bearer ${service.adminKey}` };
  // From another address, so that their wrong keys do not lock the admin out.
  const outside = { 'x-forwarded-for': '203.0.113.1' };
  callers = [
    { name: 'anonymous', schemes: [], headers: outside },
    { name: 'visitor', schemes: ['visitor'], headers: { ...outside, 'x-visitor-id': OTHER_SHOPPER } },
    { name: 'shopper', schemes: ['shopper'], headers: { ...outside, ...(await signedIn('ann')) } },
    { name: 'odd shopper', schemes: ['shopper'], headers: { ...outside, ...(await signedIn(ODD_SHOPPER)) } },
    { name: 'storefront', schemes: [], headers: { ...outside, 'x-storefront-key': STOREFRONT_API_KEY } },
    { name: 'admin', schemes: ['admin'], headers: adminKey },
  ];

  const admin = succeeding(service.url, adminKey);
  const create = (fields) =>
    admin('POST', 'admin/products', { variants: [{ price: 900, stock: 5 }], ...fields });
  for (const title of ['Mug', 'Big mug', 'Jug']) {
    learn(await create({ title, vendor: 'Acme', categories: ['Home > Kitchen'] }), 'products');
  }
  await admin('PATCH', `admin/products/${known.products[0]}`, { variants: [{ price: 500 }] });
  await create({ title: PRIVATE, handle: 'draft', status: 'draft', categories: [`Home > ${PRIVATE}`] });
  await create({ title: SEEN_BY_OTHER });
  known.handle.unshift('draft');

  other = succeeding(service.url, await signedIn(OTHER_SHOPPER));
  if (hasFeature('visitor-session')) {
    await other('PATCH', 'me/session', { theme: PRIVATE });
    othersPaths.push('me/session');
  }
  if (hasFeature('loyalty')) {
    await other('PUT', `me/following/${PRIVATE}@example.com`);
    await admin('POST', 'admin/points', { shopperId: `${PRIVATE}@example.com`, points: 1_000_000_000 });
    othersPaths.push('me/following');
  }
  if (hasFeature('group-buy')) {
    const { id } = await other('POST', 'group-buys/tickets', {
      region: PRIVATE,
      category: 'home',
      budget: 1,
    });
    othersTicket = id;
    known.tickets = [id];
    othersPaths.push(`group-buys/tickets/${id}`);
  }
  if (hasFeature('recently-viewed')) {
    await other('POST', `products/${SEEN_BY_OTHER}/views`);
    await vi.waitUntil(async () => (await other('GET', 'me/recently-viewed')).items.length, 15_000);
    othersPaths.push('me/recently-viewed');
  }
});

const validators = new Map<object, z.ZodType>();

function validatorOf(schema: object): z.ZodType {
  if (!validators.has(schema)) {
    const whole = JSON.stringify({ ...schema, definitions: document.components.schemas });
    const local = JSON.parse(whole.replaceAll('#/components/schemas/', '#/definitions/'));
    validators.set(schema, z.fromJSONSchema(local, { defaultTarget: 'openapi-3.0' }));
  }
  return validators.get(schema)!;
}

const admits = ({ security = [{}] }, schemes: string[]) =>
  security.some((needs) => Object.keys(needs).every((scheme) => schemes.includes(scheme)));

function faultOf(operation, schemes: string[], { status, type, text }): string | undefined {
  if (status >= 500) return 'a server error';
  const isAdminRoute = !admits(operation, ['shopper', 'visitor']);
  if (
    !isAdminRoute &&
    (text.includes(PRIVATE) || (status < 400 && othersTicket && text.includes(othersTicket)))
  ) {
    return 'another person’s data';
  }
  if (operation.path.includes('/me/') && text.includes(SEEN_BY_OTHER)) return 'another person’s history';
  if (status < 400 && !admits(operation, schemes)) return 'a caller let in without the right';

  const { responses } = operation;
  const documented = responses[status] ?? (REFUSALS_OF_ANY_ROUTE.includes(status) && responses.default);
  if (!documented) return 'a status that the document does not list';
  if (status < 400 && !documented.content) return text === '' ? undefined : 'an undocumented body';
  const [mediaType] = type.split(';');
  if (!documented.content?.[mediaType]) return `the undocumented type ${mediaType}`;
  if (status >= 400 && mediaType !== 'application/problem+json')
    return 'an error that is no problem document';
  const body = mediaType.endsWith('json') ? JSON.parse(text) : text;
  if (status >= 400 && body.status !== status) return 'a problem with another status';
  return validatorOf(documented.content[mediaType].schema).safeParse(body).error?.message;
}

test(
  'every route answers any caller and any input as its document says',
  { timeout: 120_000 * SCALE },
  async () => {
    const operations = Object.entries<object>(document.paths)
      .flatMap(([path, methods]) =>
        Object.entries(methods).map(([method, operation]) => ({
          ...operation,
          path,
          method: method.toUpperCase(),
        })),
      )
      .sort((a, b) => METHODS.indexOf(a.method) - METHODS.indexOf(b.method));
    const faults = new Map<string, string>();
    const neverSucceeded: string[] = [];
    const before = await othersData();

    for (const [index, operation] of operations.entries()) {
      const name = `${operation.method} ${operation.path}`;
      const resource = operation.path.match(/(?<=\/)[\w-]+/g).at(-1);

      async function succeeds(caller, request: Request) {
        const headers = { ...caller.headers, ...request.headers };
        const reply = await send(service.url, { ...request, headers }).catch((error) => ({
          status: 599,
          type: '',
          text: String(error),
        }));
        const fault = faultOf(operation, caller.schemes, reply);
        if (fault) {
          const sent = JSON.stringify({ ...request, body: request.body?.toString() }).slice(0, 1000);
          faults.set(
            `${name}: ${reply.status}, ${fault}`,
            `${caller.name} sent ${sent}, got ${reply.text.slice(0, 300)}`,
          );
        }
        if (reply.status < 300 && reply.text && operation.method !== 'GET')
          learn(JSON.parse(reply.text), resource);
        return reply.status < 300;
      }

      const admitted = callers.filter(({ schemes }) => admits(operation, schemes));
      let plain: Request | undefined;
      for (const request of fc.sample(requestsFor(operation, existing, true), runs(100, index))) {
        if (await succeeds(admitted[0], request)) plain = request;
        if (plain) break;
      }
      if (!plain) {
        neverSucceeded.push(name);
        continue;
      }
      for (const caller of callers) {
        await succeeds(caller, plain);
        await succeeds(caller, { ...plain, headers: { ...plain.headers, 'if-none-match': '*' } });
      }
      const anyCaller = fc.constantFrom(...callers, ...Array.from({ length: 10 }, () => admitted).flat());
      const count = operation.requestBody || operation.parameters.length > 2 ? 80 : 25;
      const attempts = fc.tuple(anyCaller, requestsFor(operation, existing, false));
      for (const [caller, request] of fc.sample(attempts, { ...runs(count, index), unbiased: true })) {
        await succeeds(caller, request);
      }
    }

    expect(Object.fromEntries(faults)).toEqual({});
    expect(neverSucceeded).toEqual([]);
    expect(operations).toContainEqual(
      expect.objectContaining({ method: 'POST', path: '/v1/admin/products' }),
    );
    expect(await othersData()).toEqual(before);
  },
);

test('what the routes accepted breaks none of the background work', { timeout: 60_000 * SCALE }, async () => {
  const drained = (rows: string) =>
    expect.poll(() => service.sql(`SELECT id FROM ${rows}`), { timeout: 40_000 * SCALE }).toEqual([]);
  if (hasFeature('imports')) await drained(`imports WHERE status IN ('queued', 'running')`);
  await drained('outbox');
  expect(service.logs().match(/.*"level":"(error|fatal)".*/g)).toBeNull();
});

test.runIf(hasFeature('loyalty'))(
  'following a stranger shows their alias and points, and nothing else of theirs',
  async () => {
    const nosy = succeeding(service.url, await signedIn('nosy'));
    await service.admin('POST', '/v1/admin/points', { body: { shopperId: 'stranger', points: 7 } });
    await succeeding(service.url, await signedIn('stranger'))('PUT', `me/following/${PRIVATE}`);
    await nosy('PUT', 'me/following/stranger');
    await expect
      .poll(async () => (await nosy('GET', 'me/leaderboard')).items[0])
      .toEqual({ rank: 1, alias: expect.any(String), points: 7, shopperId: 'stranger' });
    expect(await nosy('GET', 'me/following/stranger/mutual')).toEqual({ items: [] });
  },
);
