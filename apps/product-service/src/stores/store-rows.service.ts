import { Database, Outbox } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import { degreesOfLat, EARTH_RADIUS_KM } from './great-circle.js';
import { storeChanged } from './store-events.js';
import type { NearbyQuery, NearbyStore, Store } from './stores.schemas.js';

export interface StoreRow extends Store {
  deleted: boolean;
  version: number;
}

const SCAN_ROWS = 200;

const PUT = `
  INSERT INTO stores AS old (id, name, lat, lng) VALUES ($1, $2, $3, $4)
  ON CONFLICT (id) DO UPDATE SET name = $2, lat = $3, lng = $4, deleted = false, version = old.version + 1
  RETURNING *`;

// Ends in a SELECT, since TypeORM gives an UPDATE's rows in another shape.
const DELETE = `
  WITH gone AS (UPDATE stores SET deleted = true, version = version + 1 WHERE id = $1 AND NOT deleted RETURNING *)
  SELECT * FROM gone`;

export const NEAREST = `
  SELECT id, name, lat, lng, round(km * 1000) / 1000 AS "distanceKm"
  FROM stores, LATERAL (
    SELECT 2 * ${EARTH_RADIUS_KM} * asin(least(1, sqrt(
      sin(radians(lat - $1) / 2) ^ 2 + cos(radians($1)) * cos(radians(lat)) * sin(radians(lng - $2) / 2) ^ 2
    ))) AS km
  ) distance
  WHERE NOT deleted AND lat BETWEEN $1::float8 - $3 AND $1::float8 + $3 AND km <= $4
  ORDER BY "distanceKm", id LIMIT $5`;

/** The stores in Postgres, which is their record. */
@Injectable()
export class StoreRows {
  constructor(
    private readonly database: Database,
    private readonly outbox: Outbox,
  ) {}

  put({ id, name, lat, lng }: Store): Promise<StoreRow[]> {
    return this.change(PUT, [id, name, lat, lng]);
  }

  /** Gives no row if there was no such store. */
  delete(id: string): Promise<StoreRow[]> {
    return this.change(DELETE, [id]);
  }

  nearest({ lat, lng, radiusKm, limit }: NearbyQuery): Promise<NearbyStore[]> {
    return this.database.query(NEAREST, [lat, lng, degreesOfLat(radiusKm), radiusKm, limit]);
  }

  find(id: string): Promise<StoreRow[]> {
    return this.database.query('SELECT * FROM stores WHERE id = $1', [id]);
  }

  scan(): AsyncIterable<StoreRow[]> {
    return this.database.scan(`SELECT * FROM stores WHERE id > $1 ORDER BY id LIMIT ${SCAN_ROWS}`, {
      key: 'id',
      after: '',
    });
  }

  count(): Promise<number> {
    return this.database.count('SELECT count(*) FROM stores WHERE NOT deleted');
  }

  private change(sql: string, parameters: unknown[]): Promise<StoreRow[]> {
    return this.database.transaction(async (manager) => {
      const rows = await manager.query<StoreRow[]>(sql, parameters);
      for (const { id } of rows) await this.outbox.publish(manager, storeChanged, { id });
      return rows;
    });
  }
}
