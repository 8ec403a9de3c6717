import { limitSchema, withDefault } from '@hotshelf/platform';
import { z } from 'zod';
import { textSchema } from '../catalog/products/product-input.schemas.js';

/** Redis's geo index stops short of the poles. */
export const MAX_LAT = 85.05112878;
const MAX_RADIUS_KM = 1000;
const DEFAULT_RADIUS_KM = 50;
/** A tenth of a millimetre. Squaring a far smaller angle is an underflow error in Postgres. */
const NEGLIGIBLE_DEGREES = 1e-9;

function degrees(max: number, reason = ''): z.ZodNumber {
  return z
    .number(`Must be a number from -${max} to ${max}${reason}`)
    .min(-max)
    .max(max)
    .overwrite((value) => (Math.abs(value) < NEGLIGIBLE_DEGREES ? 0 : value));
}

/** Decimals only: `Number` would also read "" and "0x10". */
function decimal(schema: z.ZodNumber): z.ZodType<number> {
  return z.preprocess(
    (value) =>
      typeof value === 'string' && /^-?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(value) ? Number(value) : value,
    schema,
  );
}

const lat = degrees(MAX_LAT, ', since Redis cannot hold places nearer the poles');
const lng = degrees(180);
const radiusKm = z
  .number(`Must be a number above 0 and at most ${MAX_RADIUS_KM}`)
  .positive()
  .max(MAX_RADIUS_KM);

export const storeIdSchema = z.string('Must be 1 to 64 characters').min(1).max(64);
export const storeInputSchema = z.strictObject({ name: textSchema(255).min(1), lat, lng });
export const storeSchema = storeInputSchema.extend({ id: storeIdSchema });

export const nearbyQuerySchema = z.object({
  lat: decimal(lat),
  lng: decimal(lng),
  radiusKm: withDefault(decimal(radiusKm), DEFAULT_RADIUS_KM),
  limit: limitSchema(),
});

const nearbyStoreSchema = storeSchema.extend({ distanceKm: z.number().describe('To the metre') });
export const nearbyListSchema = z.object({ items: z.array(nearbyStoreSchema) });

export type StoreInput = z.output<typeof storeInputSchema>;
export type Store = z.output<typeof storeSchema>;
export type NearbyQuery = z.output<typeof nearbyQuerySchema>;
export type NearbyStore = z.output<typeof nearbyStoreSchema>;
