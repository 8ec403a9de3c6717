import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { beforeEach, expect, test } from 'vitest';
import { startService } from '../support/service.js';
import { csv, ended, imported, IMPORTS, numbered, productsOf, rowCount } from '../support/imports.js';

const service = await startService({ DATABASE_POOL_SIZE: '3' });
const MEGABYTE = Buffer.alloc(1024 * 1024, 'a');

beforeEach(() =>
  service.sql('TRUNCATE products, listings, listing_terms, term_counts, handle_counters, imports CASCADE'),
);

/** An upload whose body the test writes bit by bit. */
function openUpload(headers: Record<string, string> = {}) {
  const outgoing = request(service.url + IMPORTS, {
    method: 'POST',
    agent: false,
    headers: { authorization: `Bearer ${service.adminKey}`, connection: 'keep-alive', ...headers },
  });
  outgoing.on('error', () => {}).flushHeaders();
  const reply = new Promise<IncomingMessage>((resolve) => outgoing.once('response', resolve));
  return { outgoing, reply };
}

test("a spreadsheet's 500 accented products arrive with names and prices unchanged", async () => {
  const rows = Array.from({ length: 500 }, (_, n) => ({
    title: `Crème brûlée Ñandú nº ${n}`,
    cents: 1001 + n * 7,
  }));
  const lines = rows.map(({ title, cents }) => `${title},${String(cents).replace(/..$/, '.$&')}\r`);

  expect(await imported(service, csv('\uFEFFname,price\r', ...lines))).toMatchObject({
    status: 'succeeded',
    progress: 1,
    products: 500,
    variants: 500,
    created: 500,
    updated: 0,
    rejected: [],
    error: null,
  });
  expect((await productsOf(service)).map(({ title, minPrice }) => ({ title, cents: minPrice }))).toEqual(
    rows,
  );
  const opened = await service.request(
    'GET',
    `/v1/products/${encodeURIComponent('crème-brûlée-ñandú-nº-7')}`,
  );
  expect(opened.body.minPrice).toBe(1050);
  expect(await rowCount(service, 'import_chunks')).toBe(0);
});

test('the storefront shows what an import changed, with its HTML made safe', async () => {
  await imported(service, csv('sku,title,price', 'L1,Lamp,10'));
  expect((await service.request('GET', '/v1/products/lamp')).body.minPrice).toBe(1000);
  await imported(
    service,
    csv('sku,title,price,description', 'L1,Lamp,12,<p>Warm</p><script>steal()</script>'),
  );
  expect((await service.request('GET', '/v1/products/lamp')).body).toMatchObject({
    minPrice: 1200,
    descriptionHtml: '<p>Warm</p>',
  });
});

test.each(['application/json', 'text/csv', 'application/x-www-form-urlencoded', undefined])(
  'a file sent as %s is read by its content',
  async (type) => {
    const body = Buffer.from('{"title":"Cup","price":2}\n{"title":"Pot","price":3}\n');
    const reply = await service.admin('POST', IMPORTS, {
      body,
      headers: type ? { 'content-type': type } : {},
    });
    expect(await ended(service, reply.body.id)).toMatchObject({ created: 2 });
  },
);

test('a bad row is listed with its line and reason, and the rest is imported', async () => {
  const file = csv('title,price', 'Cup,2', `${'x'.repeat(1001)},3`, 'Pot,ask\0', 'N\0ul,4', 'Jug,5');
  expect(await imported(service, file)).toMatchObject({
    status: 'succeeded',
    created: 2,
    rejectedTotal: 3,
    rejected: [
      { line: 3, reason: expect.stringMatching(/title.*1000/) },
      { line: 4, reason: expect.stringContaining('price') },
      { line: 5, reason: expect.stringContaining('NUL') },
    ],
  });
});

test('10,000 rejected rows are listed, and all are counted', async () => {
  const report = await imported(service, `title,price\nCup,2\n${'Pot,ask\n'.repeat(10_600)}`);
  expect(report).toMatchObject({ created: 1, rejectedTotal: 10_600 });
  expect(report.rejected).toHaveLength(10_000);
});

test.each([
  ['another table', csv('city,population', 'Oslo,700000'), /map\.title/],
  ['a picture', Buffer.from([0x89, 0x50, 0x4e, 0x47, 0xff]), /UTF-8/],
  ['an empty file', '', /empty|no /i],
])('%s fails with the cause and changes nothing', async (_name, file, cause) => {
  expect(await imported(service, file)).toMatchObject({
    status: 'failed',
    error: expect.stringMatching(cause),
  });
  expect([await rowCount(service, 'products'), await rowCount(service, 'import_chunks')]).toEqual([0, 0]);
});

test('columns can be mapped by name', async () => {
  await imported(service, csv('Ware,Kostet', 'Cup,2'), 'map.title=Ware&map.price=Kostet');
  expect(await productsOf(service)).toMatchObject([{ title: 'Cup', minPrice: 200 }]);
});

test('a dry run reports what the import then does, and writes nothing', async () => {
  await imported(service, csv('sku,title,price', 'A,Cup,2', 'B,Pot,3'));
  const before = await productsOf(service);
  const file = csv('sku,title,price', 'A,Cup,2', 'B,Pot,4', 'C,Jug,5', 'D,Pan,ask');

  const dry = await imported(service, file, 'dryRun=true');
  expect(dry).toMatchObject({ dryRun: true, products: 3, created: 1, updated: 1, rejectedTotal: 1 });
  expect(await productsOf(service)).toEqual(before);
  expect(await imported(service, file, 'dryRun=false')).toEqual({
    ...dry,
    id: expect.any(String),
    dryRun: false,
  });
});

test.each(['dryrun=true', 'dryRun=perhaps', 'source=', 'source=a%00', 'map.title=a&map.title=b'])(
  'the query %s is refused',
  async (query) => {
    expect((await service.admin('POST', `${IMPORTS}?${query}`, { body: numbered('Q', 1) })).status).toBe(400);
    expect(await rowCount(service, 'imports')).toBe(0);
  },
);

test('an Idempotency-Key starts one import, and is refused for another file or other options', async () => {
  const post = (body: string, query = '') =>
    service.admin('POST', IMPORTS + query, { body, headers: { 'idempotency-key': 'nightly' } });
  const [first, second] = await Promise.all([post(numbered('K', 2)), post(numbered('K', 2))]);
  expect(second).toMatchObject({ status: 202, body: first.body });
  expect((await post(numbered('K', 3))).status).toBe(422);
  expect((await post(numbered('K', 2), '?dryRun=true')).status).toBe(422);
  await ended(service, first.body.id);
  expect([await rowCount(service, 'imports'), await rowCount(service, 'import_chunks')]).toEqual([1, 0]);
});

test('an unknown import is 404, and a malformed id 400', async () => {
  expect((await service.admin('GET', `${IMPORTS}/${randomUUID()}`)).status).toBe(404);
  expect((await service.admin('GET', `${IMPORTS}/7`)).status).toBe(400);
});

test.each([
  [401, 'a wrong key', { authorization: 'Bearer wrong', 'content-length': '1000' }],
  [413, 'a length over 200 MB', { 'content-length': String(200 * MEGABYTE.length + 1) }],
])('%i answers %s before any of the file is sent', async (status, _name, headers) => {
  const { outgoing, reply } = openUpload(headers);
  expect((await reply).statusCode).toBe(status);
  outgoing.destroy();
});

test('a chunked upload gets 413 once it passes 200 MB, and leaves nothing behind', async () => {
  const { outgoing, reply } = openUpload();
  for (let sent = 0; sent < 200; sent++) if (!outgoing.write(MEGABYTE)) await once(outgoing, 'drain');
  outgoing.write('a');
  expect((await reply).statusCode).toBe(413);
  outgoing.destroy();
  expect([await rowCount(service, 'imports'), await rowCount(service, 'import_chunks')]).toEqual([0, 0]);
});

test('stalled uploads hold no connection, and one that breaks off imports nothing', async () => {
  const uploads = Array.from({ length: 6 }, () => openUpload());
  for (const { outgoing } of uploads) outgoing.write(`title,price\nCup,2\n${' '.repeat(MEGABYTE.length)}\n`);
  await expect.poll(() => rowCount(service, 'import_chunks')).toBe(6);
  expect((await service.admin('GET', '/v1/admin/products')).status).toBe(200);

  const [kept, ...broken] = uploads;
  for (const { outgoing } of broken) outgoing.destroy();
  kept!.outgoing.end('Pot,3\n');
  const { id } = (await json(await kept!.reply)) as { id: string };
  expect(await ended(service, id)).toMatchObject({ created: 2 });
  await expect.poll(() => rowCount(service, 'import_chunks')).toBe(0);
  expect(await rowCount(service, 'imports')).toBe(1);
});

test('a large import refreshes the statistics that lists are planned by', async () => {
  await imported(service, numbered('S', 1000));
  expect(await service.sql(`SELECT reltuples FROM pg_class WHERE relname = 'listings'`)).toEqual([
    { reltuples: 1000 },
  ]);
});
