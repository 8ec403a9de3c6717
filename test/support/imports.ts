import pg from 'pg';
import { expect } from 'vitest';
import type { Service } from './service.js';

export const IMPORTS = '/v1/admin/imports';

export const csv = (...lines: string[]) => `${lines.join('\n')}\n`;

/** A file of `count` products, with the SKUs `<prefix>-1` and up and a price of 1.00 each. */
export const numbered = (prefix: string, count: number) =>
  csv(
    'sku,title,price',
    ...Array.from({ length: count }, (_, n) => `${prefix}-${n + 1},${prefix} ${n + 1},1`),
  );

export async function upload(service: Service, body: string | Uint8Array, query = ''): Promise<string> {
  const reply = await service.admin('POST', `${IMPORTS}?${query}`, { body });
  expect(reply).toMatchObject({ status: 202 });
  return reply.body.id;
}

export const reportOf = async (service: Service, id: string) =>
  (await service.admin('GET', `${IMPORTS}/${id}`)).body;

export async function ended(service: Service, id: string) {
  await expect
    .poll(async () => (await reportOf(service, id)).status, { interval: 20, timeout: 40_000 })
    .toMatch(/succeeded|failed/);
  return reportOf(service, id);
}

export const imported = async (service: Service, body: string | Uint8Array, query = '') =>
  ended(service, await upload(service, body, query));

/** Every product, oldest first. */
export async function productsOf(service: Service): Promise<any[]> {
  const rows = await service.sql('SELECT id FROM products ORDER BY serial');
  return Promise.all(
    rows.map(async ({ id }) => (await service.admin('GET', `/v1/admin/products/${id}`)).body),
  );
}

export const rowCount = async (service: Service, table: string): Promise<number> =>
  (await service.sql(`SELECT count(*)::integer AS count FROM ${table}`))[0].count;

/** Locks a product, so that an import stops at the batch that holds it. */
export async function barrierAt(service: Service, title: string) {
  const client = new pg.Client(service.env.DATABASE_URL);
  await client.connect();
  await client.query('BEGIN');
  await client.query('SELECT FROM products WHERE title = $1 FOR UPDATE', [title]);
  const waiting = `pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
  return {
    reached: () => expect.poll(() => rowCount(service, waiting), { timeout: 40_000 }).toBeGreaterThan(0),
    lift: () => client.end(),
  };
}
