import fc from 'fast-check';
import { expect, test } from 'vitest';
import { startRedis } from '../support/redis.js';
import { startService } from '../support/service.js';
import { create, patch, titles } from './shop.js';

const redis = await startRedis();
const service = await startService({ REDIS_URL: redis.url, WORKERS: 'off' });
const worker = await service.replica({ WORKERS: 'on' });

/** Filters nothing out, but only Postgres can answer it. */
const BY_POSTGRES = 'available=true&available=false';
const PRICES = [0, 9, 10, 999, 10_000_000_000_000];
const CATEGORIES = ['home', 'home/kitchen', 'homeware', 'כלים'];

async function list(search: string) {
  const { status, body } = await service.request('GET', `/v1/products?${search}`);
  return { status, body };
}

/** Every list that Postgres is asked for during `work` fails, so one that succeeds came from the index. */
async function withoutPostgresLists(work: () => Promise<void>) {
  await service.sql('ALTER TABLE listing_terms RENAME TO hidden');
  try {
    await work();
  } finally {
    await service.sql('ALTER TABLE hidden RENAME TO listing_terms');
  }
}

const fromIndex = (search: string) =>
  expect.poll(() => list(search), { interval: 20, timeout: 15_000, message: search });

const priced = (title: string, price: number, category: string) =>
  create(service, { title, variants: [{ price }], categories: [category] });

test('the index gives the pages and cursors that Postgres gives, before and after edits', async () => {
  const fields = fc.record({
    status: fc.constantFrom('active', 'active', 'active', 'active', 'unlisted', 'draft'),
    categories: fc.subarray(['Home', 'Home > Kitchen', 'Homeware', 'כלים']),
    variants: fc.array(fc.record({ price: fc.constantFrom(...PRICES) }), { minLength: 1, maxLength: 2 }),
  });
  const bound = fc.constantFrom<number | ''>('', '', '', '', ...PRICES, Number.MAX_SAFE_INTEGER);
  const query = fc.record({
    sort: fc.constantFrom('price', '-price'),
    category: fc.constantFrom('', '', 'nowhere', ...CATEGORIES),
    minPrice: bound,
    maxPrice: bound,
    limit: fc.constantFrom(3, 7, 100),
  });
  async function expectSamePages(seed: number) {
    const pages = new Map<string, object>();
    for (const asked of fc.sample(query, { seed, numRuns: 50 })) {
      for (let cursor = ''; cursor !== null;) {
        const search = `${new URLSearchParams({ ...asked, cursor } as any).toString()}`;
        const page = await list(`${search}&${BY_POSTGRES}`);
        expect(page.status).toBe(200);
        pages.set(search, page);
        cursor = page.body.nextCursor;
      }
    }
    expect(pages.size).toBeGreaterThan(70);
    await withoutPostgresLists(async () => {
      for (const [search, page] of pages) await fromIndex(search).toEqual(page);
    });
  }

  const products = [];
  for (const each of fc.sample(fields, { seed: 1, numRuns: 40 })) products.push(await create(service, each));
  await expectSamePages(1);

  for (const [n, edit] of fc.sample(fields, { seed: 2, numRuns: 15 }).entries()) {
    await patch(service, products[n].id, edit);
  }
  for (const { id } of products.slice(-5)) await service.admin('DELETE', `/v1/admin/products/${id}`);
  await expectSamePages(2);
});

test('any other filter is obeyed, and a forged cursor is refused', async () => {
  await create(service, { title: 'Rake', vendor: 'Acme', categories: ['Garden'], variants: [{ price: 2 }] });
  await priced('Hose', 1, 'Garden');
  await priced('Saw', 3, 'Shed');
  await withoutPostgresLists(() => fromIndex('sort=price&category=garden').toMatchObject({ status: 200 }));

  expect(await titles(service, 'sort=price&category=garden&vendor=Acme')).toEqual(['Rake']);
  expect(await titles(service, 'sort=price&category=garden&q=hose')).toEqual(['Hose']);
  expect(await titles(service, 'sort=price&category=garden&category=shed')).toEqual(['Hose', 'Rake', 'Saw']);
  expect(await list('sort=price&cursor=forged')).toMatchObject({ status: 400 });
});

test('the index comes back into use after a change, though other writes never pause', async () => {
  const busy = await priced('Busy', 5, 'Toys');
  const done = new AbortController();
  const trickle = (async () => {
    for (let n = 0; !done.signal.aborted; n++) await patch(service, busy.id, { descriptionHtml: `${n}` });
  })();
  try {
    await priced('Kite', 1, 'Toys');
    await withoutPostgresLists(async () => {
      await fromIndex('sort=price&category=toys').toMatchObject({ status: 200 });
      expect(await titles(service, 'sort=price&category=toys')).toEqual(['Kite', 'Busy']);
    });
  } finally {
    done.abort();
    await trickle;
  }
});

test('a page that was served before follows a change of order, and one that only shows on a card', async () => {
  const [cup, mug] = [await priced('Cup', 1, 'Crockery'), await priced('Mug', 2, 'Crockery')];
  const search = 'sort=price&category=crockery';
  await withoutPostgresLists(() => fromIndex(search).toMatchObject({ status: 200 }));
  expect(await titles(service, search)).toEqual(['Cup', 'Mug']);

  await patch(service, mug.id, { title: 'Beaker' });
  expect(await titles(service, search)).toEqual(['Cup', 'Beaker']);

  await patch(service, cup.id, { variants: [{ price: 3 }] });
  await withoutPostgresLists(async () => {
    await fromIndex(search).toMatchObject({ status: 200 });
    expect(await titles(service, search)).toEqual(['Beaker', 'Cup']);
  });
});

test('every write shows in the very next list while the index lags', async () => {
  const [drafted, deleted, repriced, moved] = [
    await priced('Drafted', 501, 'Drafts'),
    await priced('Deleted', 502, 'Deletions'),
    await priced('Repriced', 503, 'Prices'),
    await priced('Moved', 504, 'Origin'),
  ];
  await priced('Spare draft', 600, 'Drafts');
  await priced('Spare deletion', 600, 'Deletions');
  await priced('Steady', 505, 'Prices');
  const first = (category: string) => `sort=price&limit=1&minPrice=500&category=${category}`;
  await withoutPostgresLists(async () => {
    for (const category of ['', 'drafts', 'deletions', 'prices', 'origin', 'target', 'garden']) {
      await fromIndex(first(category)).toMatchObject({ status: 200 });
    }
  });
  await worker.stop();

  await patch(service, repriced.id, { variants: [{ price: 500 }] });
  expect(await titles(service, first(''))).toEqual(['Repriced']);
  await patch(service, repriced.id, { variants: [{ price: 506 }] });
  expect(await titles(service, first('prices'))).toEqual(['Steady']);
  await patch(service, drafted.id, { status: 'draft' });
  expect(await titles(service, first('drafts'))).toEqual(['Spare draft']);
  await service.admin('DELETE', `/v1/admin/products/${deleted.id}`);
  expect(await titles(service, first('deletions'))).toEqual(['Spare deletion']);
  await patch(service, moved.id, { categories: ['Target'] });
  expect(await titles(service, first('origin'))).toEqual([]);
  expect(await titles(service, first('target'))).toEqual(['Moved']);
  expect(await titles(service, 'sort=price&minPrice=500&maxPrice=599')).toEqual([
    'Moved',
    'Steady',
    'Repriced',
  ]);

  // A category that none of this touched is still the index's.
  await withoutPostgresLists(async () => {
    expect(await titles(service, 'sort=-price&category=garden')).toEqual(['Rake', 'Hose']);
  });
});

test("Postgres carries on from the index's cursor when Redis goes down", async () => {
  const search = 'sort=price&category=garden&limit=1';
  let cursor = '';
  await withoutPostgresLists(async () => {
    cursor = (await list(search)).body.nextCursor;
  });
  await redis.stop();
  expect(await titles(service, `${search}&cursor=${cursor}`)).toEqual(['Rake']);
});
