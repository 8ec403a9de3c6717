import { Database, Outbox } from '@hotshelf/platform';
import { CacheService, RedisModule } from '@hotshelf/redis';
import { Test } from '@nestjs/testing';
import { DataSource } from 'typeorm';
import { expect, test } from 'vitest';
import { findPage } from '../../apps/product-service/src/catalog/listing/search/find-page.js';
import { listQuerySchema } from '../../apps/product-service/src/catalog/listing/listing.schemas.js';
import { ProductWriter } from '../../apps/product-service/src/catalog/products/product-writer.service.js';
import { Product, Variant } from '../../apps/product-service/src/catalog/products/product.entity.js';
import { afterFile } from '../support/cleanup.js';
import { startService } from '../support/service.js';

const SIZE = 12_000;

const service = await startService();
const { DATABASE_URL, REDIS_URL, REDIS_NAMESPACE } = service.env;
const database = await new DataSource({
  type: 'postgres',
  parseInt8: true,
  url: DATABASE_URL,
  entities: [Product, Variant],
}).initialize();
const library = await Test.createTestingModule({
  imports: [RedisModule.forRoot({ url: REDIS_URL, namespace: REDIS_NAMESPACE })],
}).compile();
await library.init();
afterFile(() => Promise.all([database.destroy(), library.close()]));
const writer = new ProductWriter(
  new Outbox(library.get(CacheService), new Database(database, library.get(CacheService))),
);

const draft = (n: number) => ({
  title: n % 900 === 0 ? 'Scarce mug' : n < 1000 ? 'Vintage mug' : 'Plain mug',
  vendor: n % 1000 === 0 ? 'Rare' : 'Common',
  tags: [`tag${n % 50}`],
  categories: [n < SIZE / 2 ? 'Old' : 'New'],
  variants: [{ price: n % 1000, sku: `SKU-${n}`, stock: n % 700 }],
});
const products: Product[] = [];
await service.sql('ALTER TABLE listing_terms SET (autovacuum_enabled = off)');
while (products.length < SIZE) {
  const changes = Array.from({ length: 1000 }, (_, n) => ({ after: draft(products.length + n) }));
  const saved = await database.transaction((manager) => writer.save(manager, changes));
  products.push(...saved.map(({ product }) => product));
}

/** The steps of every plan behind the first two pages of a list, as they really ran. */
async function planSteps(search: string) {
  const steps: any[] = [];
  const flatten = (step: any): any[] => [step, ...(step.Plans ?? []).flatMap(flatten)];
  const query = listQuerySchema.parse(Object.fromEntries(new URLSearchParams(search)));
  const page = (cursor?: string) =>
    database.transaction((manager) => {
      const explaining = async (sql: string, values?: unknown[]) => {
        if (values) {
          const [row] = await manager.query(`EXPLAIN (ANALYZE, FORMAT JSON) ${sql}`, values);
          steps.push(...flatten(row['QUERY PLAN'][0].Plan));
        }
        return manager.query(sql, values);
      };
      return findPage({ query: explaining } as any, { ...query, cursor });
    });
  await page((await page()).nextCursor ?? undefined);
  return steps;
}

async function listAll(search: string) {
  const ids = [];
  for (let cursor = ''; cursor !== null;) {
    const { body } = await service.request('GET', `/v1/products?${search}&cursor=${cursor}`);
    ids.push(...body.items.map((card: any) => card.id));
    cursor = body.nextCursor;
  }
  return ids;
}

test('equal titles are numbered in order across batches', () => {
  const handles = products.filter(({ title }) => title === 'Plain mug').map(({ handle }) => handle);
  expect(handles).toEqual(handles.map((_, n) => (n === 0 ? 'plain-mug' : `plain-mug-${n + 1}`)));
});

test('saving the same products again changes none', async () => {
  const saved = await database.transaction(async (manager) => {
    const stored = await writer.lock(
      manager,
      products.slice(0, 100).map(({ id }) => id),
    );
    return writer.save(
      manager,
      stored.map((before) => ({
        before,
        after: { title: before.title, variants: before.variants, handle: 'plain-mug' },
      })),
    );
  });
  expect(saved.map(({ outcome, product }) => [outcome, product.version])).toEqual(
    Array.from({ length: 100 }, () => ['unchanged', 1]),
  );
});

test('the entities read what the writer wrote', async () => {
  const where = { id: products[5]!.id };
  expect(await database.manager.findOne(Product, { where, relations: { variants: true } })).toEqual(
    products[5],
  );
});

test.each([
  ['q=scarce', (n: number) => n % 900 === 0],
  ['minPrice=7&maxPrice=7', (n: number) => n % 1000 === 7],
  ['category=old&tag=tag1&maxPrice=1', (n: number) => n < SIZE / 2 && n % 1000 === 1],
  ['vendor=Common&available=false', (n: number) => n % 700 === 0 && n % 1000 !== 0],
])('paging through the scattered matches of %s misses none', async (search, matches) => {
  expect(await listAll(`${search}&limit=2`)).toEqual(
    products
      .filter((_, n) => matches(n))
      .map(({ id }) => id)
      .reverse(),
  );
});

test.each([
  ['q=vintage', (n: number) => n < 1000 && n % 900 !== 0],
  ['q=vin&sort=title', (n: number) => n < 1000 && n % 900 !== 0],
  ['vendor=Common&vendor=Rare&minPrice=7&maxPrice=7', (n: number) => n % 1000 === 7],
  [
    'category=old&category=new&q=scarce&maxPrice=500&sort=-price',
    (n: number) => n % 900 === 0 && n % 1000 <= 500,
  ],
  ['q=mug&minPrice=999&sort=title', (n: number) => n % 1000 === 999],
  ['q=SKU-77&sort=price', (n: number) => n === 77],
])('%s finds each match once, however far down the order they lie', async (search, matches) => {
  const ids = await listAll(`${search}&limit=100`);
  const expected = products.filter((_, n) => matches(n)).map(({ id }) => id);
  expect(ids).toHaveLength(expected.length);
  expect(new Set(ids)).toEqual(new Set(expected));
});

test('writers to one category do not wait for each other, and its count stays exact', async () => {
  const count = async () => (await service.request('GET', '/v1/categories')).body.items[0];
  const add = (manager: any, title: string) =>
    writer.save(manager, [{ after: { ...draft(SIZE), title, categories: ['Added'] } }]);
  const added = await database.transaction((manager) => add(manager, 'First'));
  await database.transaction(async (manager) => {
    added.push(...(await add(manager, 'Held')));
    await database.transaction(async (other) => {
      await other.query(`SET LOCAL lock_timeout = '1s'`);
      added.push(...(await add(other, 'Passing')));
    });
    await expect.poll(count).toMatchObject({ slug: 'added', count: 2 });
  });
  await expect.poll(count).toMatchObject({ slug: 'added', count: 3 });

  await database.transaction(async (manager) =>
    writer.remove(
      manager,
      await writer.lock(
        manager,
        added.map(({ product }) => product.id),
      ),
    ),
  );
  await expect.poll(count).toMatchObject({ slug: 'new', count: SIZE / 2 });
  expect(await service.sql(`SELECT FROM term_counts WHERE term = 'category:added'`)).toEqual([]);
});

test.each(['without', 'with'])(
  'every list reads few rows, from indexes, %s statistics',
  async (statistics) => {
    if (statistics === 'with') await service.sql('ANALYZE');
    const oneTerm = [
      '',
      'vendor=Common',
      'vendor=Rare',
      'category=old',
      'tag=tag7',
      'available=false',
      'onSale=true',
    ];
    const others = ['q=mug', 'q=sca', 'q=SKU-77', 'minPrice=7&maxPrice=7', 'vendor=Common&tag=tag7'];
    for (const filter of [...oneTerm, ...others]) {
      for (const sort of ['newest', 'relevance', 'price', '-price', 'title']) {
        const search = `${filter}&sort=${sort}`;
        const scans = (await planSteps(search)).filter((step) =>
          step['Relation Name']?.startsWith('listing'),
        );
        const rowsRead = scans.map(
          (step) => (step['Actual Rows'] + (step['Rows Removed by Filter'] ?? 0)) * step['Actual Loops'],
        );
        expect(scans.length, `?${search}`).toBeGreaterThan(0);
        expect(
          scans.map((step) => step['Node Type']),
          `?${search}`,
        ).not.toContain('Seq Scan');
        expect(Math.max(...rowsRead), `?${search}`).toBeLessThanOrEqual(oneTerm.includes(filter) ? 25 : 2500);
        const fetched = rowsRead.filter((_, index) => scans[index]['Relation Name'] === 'listings');
        expect(Math.max(...fetched), `?${search}`).toBeLessThanOrEqual(100);
      }
    }
  },
);
