import pg from 'pg';
import { expect } from 'vitest';
import type { Service } from '../support/service.js';

export async function create(service: Service, fields: object) {
  const body = { title: 'Mug', variants: [{ price: 100 }], ...fields };
  const reply = await service.admin('POST', '/v1/admin/products', { body });
  expect(reply).toMatchObject({ status: 201 });
  return reply.body;
}

export async function patch(service: Service, id: string, body: object) {
  const reply = await service.admin('PATCH', `/v1/admin/products/${id}`, { body });
  expect(reply).toMatchObject({ status: 200 });
  return reply.body;
}

export function changeStock(service: Service, variantId: string, delta: number, headers = {}) {
  return service.admin('POST', `/v1/admin/variants/${variantId}/stock`, { body: { delta }, headers });
}

export async function titles(service: Service, query: string) {
  const reply = await service.request('GET', `/v1/products?${query}`);
  expect(reply).toMatchObject({ status: 200 });
  return reply.body.items.map((card: any) => card.title);
}

/** Waits until the relay has repeated every write's invalidation, after which what is cached stays cached. */
export const relayed = (service: Service) =>
  expect.poll(() => service.sql('SELECT FROM outbox WHERE due_at IS NOT NULL'), { interval: 10 }).toEqual([]);

/** Takes a lock, starts each request once the one before is waiting, and then lets them all go. */
export async function queuedBehind<T>(service: Service, lockSql: string, requests: (() => Promise<T>)[]) {
  const holder = new pg.Client(service.env.DATABASE_URL);
  await holder.connect();
  await holder.query(`BEGIN; ${lockSql}`);
  const waiting = () =>
    service.sql(
      `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`,
    );
  const replies = [];
  try {
    for (const request of requests) {
      replies.push(request());
      await expect.poll(waiting, { interval: 10 }).toHaveLength(replies.length);
    }
  } finally {
    await holder.end();
  }
  return Promise.all(replies);
}
