import type { NearbyQuery, NearbyStore, Store } from './stores.schemas.js';

type Point = Pick<Store, 'lat' | 'lng'>;

export const EARTH_RADIUS_KM = 6371.0088;
const RADIANS_PER_DEGREE = Math.PI / 180;

/** How far north or south a distance reaches. */
export function degreesOfLat(km: number): number {
  return km / EARTH_RADIUS_KM / RADIANS_PER_DEGREE;
}

/** Nearest first, to the metre. Ties go by the id's bytes, as in Postgres. */
export function nearest(stores: Store[], query: NearbyQuery): NearbyStore[] {
  return stores
    .flatMap(({ id, name, lat, lng }) => {
      const km = kmBetween(query, { lat, lng });
      return km <= query.radiusKm ? [{ id, name, lat, lng, distanceKm: Math.round(km * 1000) / 1000 }] : [];
    })
    .sort((a, b) => a.distanceKm - b.distanceKm || Buffer.compare(Buffer.from(a.id), Buffer.from(b.id)))
    .slice(0, query.limit);
}

function kmBetween(a: Point, b: Point): number {
  const haversine = (degrees: number): number => Math.sin((degrees * RADIANS_PER_DEGREE) / 2) ** 2;
  const narrowing = Math.cos(a.lat * RADIANS_PER_DEGREE) * Math.cos(b.lat * RADIANS_PER_DEGREE);
  return (
    2 *
    EARTH_RADIUS_KM *
    Math.asin(Math.sqrt(haversine(b.lat - a.lat) + narrowing * haversine(b.lng - a.lng)))
  );
}
