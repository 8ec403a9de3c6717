import { type Keyspace, RedisService } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { degreesOfLat, nearest } from './great-circle.js';
import { clearStores, countStores, searchStores, writeStore } from './store-map.lua.js';
import type { StoreRow } from './store-rows.service.js';
import { MAX_LAT, type NearbyQuery, type NearbyStore, type Store } from './stores.schemas.js';

/** Redis's Earth is 0.03% larger than the mean one. */
const RADIUS_MARGIN = 1.001;
const EDGE_DEGREES = 1e-6;

/** The stores in a Redis geo set. Redis picks the candidates; their exact coordinates decide the answer. */
@Injectable()
export class StoreMap {
  private readonly keyspace: Keyspace;

  constructor(private readonly redis: RedisService) {
    this.keyspace = redis.keyspace('stores');
  }

  /** Undefined when this copy cannot give the whole answer. */
  async nearest(copy: string, query: NearbyQuery): Promise<NearbyStore[] | undefined> {
    const radiusKm = query.radiusKm * RADIUS_MARGIN;
    // GEOSEARCH misses places when its circle runs off the top or bottom of the map.
    if (Math.abs(query.lat) + degreesOfLat(radiusKm) > MAX_LAT) return undefined;
    const json = await this.redis.state.run(searchStores, {
      ...this.keys(copy),
      ...position(query),
      radiusKm,
      limit: query.limit,
    });
    return json === null ? undefined : nearest(JSON.parse(json) as Store[], query);
  }

  async write(copy: string, rows: StoreRow[]): Promise<void> {
    await Promise.all(
      rows.map((row) =>
        this.redis.state.run(writeStore, { ...this.keys(copy), ...position(row), json: JSON.stringify(row) }),
      ),
    );
  }

  async clear(copy: string): Promise<void> {
    await this.redis.state.run(clearStores, this.keys(copy));
  }

  async size(copy: string): Promise<number | undefined> {
    return (await this.redis.state.run(countStores, this.keys(copy))) ?? undefined;
  }

  private keys(copy: string): { places: string; rows: string } {
    return { places: this.keyspace.grouped(copy, 'places'), rows: this.keyspace.grouped(copy, 'rows') };
  }
}

/** Redis accepts a place on the very north or east edge of its map, and then never finds it. */
function position({ lat, lng }: Pick<Store, 'lat' | 'lng'>): { lat: string; lng: string } {
  return {
    lat: String(Math.min(lat, MAX_LAT - EDGE_DEGREES)),
    lng: String(Math.min(lng, 180 - EDGE_DEGREES)),
  };
}
