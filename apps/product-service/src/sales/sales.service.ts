import { Database, type Paging, Problem } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import { newestPage, serialBefore } from '../catalog/listing/cursor.js';
import { term } from '../catalog/listing/tables/terms.js';
import { categoriesWithAncestors } from '../catalog/products/slugs.js';
import { Repricer } from './repricer.service.js';
import { SaleTimers } from './sale-timers.processor.js';
import type { Sale, SaleDraft, SalePage } from './sales.schemas.js';

const COLUMNS = `serial, id, product_ids AS "productIds", category, percent_off AS "percentOff",
  starts_at AS "startsAt", ends_at AS "endsAt",
  CASE WHEN due_at IS NULL THEN 'ended'
    WHEN is_deleted OR ends_at <= now() THEN 'ending'
    WHEN due_at = ends_at THEN 'running'
    WHEN starts_at <= now() THEN 'starting'
    ELSE 'scheduled' END AS status`;

type Row = Omit<Sale, 'startsAt' | 'endsAt'> & { serial: number; startsAt: Date; endsAt: Date };

@Injectable()
export class SalesService {
  constructor(
    private readonly database: Database,
    private readonly repricer: Repricer,
    private readonly timers: SaleTimers,
  ) {}

  async create({ productIds, category, percentOff, startsAt, endsAt }: SaleDraft): Promise<Sale> {
    if (productIds) await this.requireProducts(productIds);
    if (category) await this.requireCategory(category);
    const [row] = await this.database.query<Row>(
      `INSERT INTO sales (product_ids, category, percent_off, starts_at, due_at, ends_at)
       VALUES ($1, $2, $3, coalesce($4, now()), coalesce($4, now()), $5) RETURNING ${COLUMNS}`,
      [productIds, category, percentOff, startsAt, endsAt],
    );
    this.timers.set(row!);
    return toSale(row!);
  }

  /** Newest first. */
  async list({ limit, cursor }: Paging): Promise<SalePage> {
    const rows = await this.database.query<Row>(
      `SELECT ${COLUMNS} FROM sales WHERE serial < $1 ORDER BY serial DESC LIMIT $2`,
      [serialBefore(cursor) ?? Number.MAX_SAFE_INTEGER, limit + 1],
    );
    const { items, nextCursor } = newestPage(rows, limit, ({ serial }) => serial);
    return { items: items.map(toSale), nextCursor };
  }

  /** Resolves when the prices are back. If this process dies first, the sweep finishes the work. */
  async remove(id: string): Promise<void> {
    const marked = await this.database.query(
      'UPDATE sales SET is_deleted = true, due_at = now(), reached_serial = 0 WHERE id = $1 RETURNING id',
      [id],
    );
    if (marked.length === 0) throw new Problem(404, 'sale_not_found', `No sale has the id ${id}.`);
    this.timers.clear(id);
    await this.repricer.finish(id);
  }

  private async requireProducts(ids: string[]): Promise<void> {
    const unknown = await this.database.query<{ id: string; index: number }>(
      `SELECT id, number - 1 AS index FROM unnest($1::uuid[]) WITH ORDINALITY AS sent (id, number)
       WHERE NOT EXISTS (SELECT FROM products WHERE products.id = sent.id) ORDER BY number`,
      [ids],
    );
    if (unknown.length === 0) return;
    throw Problem.invalid(
      unknown.map(({ id, index }) => ({
        field: `productIds.${index}`,
        message: `No product has the id ${id}`,
      })),
    );
  }

  /** Drafts count too, since a collection may be published only when its sale starts. */
  private async requireCategory(slug: string): Promise<void> {
    const listed = await this.database.query(
      'SELECT FROM listing_terms WHERE term_hash = hashtextextended($1, 0) LIMIT 1',
      [term('category', slug)],
    );
    if (listed.length > 0) return;
    const others = await this.database.query<{ category: string }>(
      `SELECT DISTINCT unnest(categories) AS category FROM products WHERE status <> 'active'`,
    );
    if (categoriesWithAncestors(others.map(({ category }) => category)).has(slug)) return;
    throw Problem.invalid([
      {
        field: 'category',
        message: 'No product is in this category. Give a slug, such as "outerwear/jackets"',
      },
    ]);
  }
}

function toSale({ serial: _serial, startsAt, endsAt, ...sale }: Row): Sale {
  return { ...sale, startsAt: startsAt.toISOString(), endsAt: endsAt.toISOString() };
}
