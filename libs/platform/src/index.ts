export { AdminOnly, Public, ShopperOnly, ShopperOrVisitor, Storefront } from './auth/access.js';
export type { Shopper } from './auth/shopper-tokens.js';
export {
  CurrentShopper,
  CurrentViewer,
  CurrentVisitor,
  shopperIdOf,
  type Viewer,
  VISITOR_HEADER,
} from './auth/viewer.js';
export { readSettings, SettingsError } from './config/read-settings.js';
export { Settings } from './config/settings.js';
export { isDatabaseUnavailable } from './database/database-errors.js';
export { Database } from './database/database.js';
export { type Attempt, Idempotency, IdempotencyKey } from './database/idempotency.js';
export { loadMigrations } from './database/migrate.js';
export { createApp } from './http/create-app.js';
export { type JsonBody, jsonBody, sendPublic } from './http/json-body.js';
export { Refuses, Returns, ReturnsPublic } from './http/openapi.js';
export { type FieldError, Problem } from './http/problem.js';
export {
  limitSchema,
  optional,
  pageSchema,
  type Paging,
  pagingSchema,
  repeated,
  wholeNumber,
  withDefault,
} from './http/query-schemas.js';
export { ReturnsNothing } from './http/returns-nothing.js';
export { StreamedBody } from './http/streamed-body.js';
export type { IndexDefinition } from './indexes/index.types.js';
export { Indexes } from './indexes/indexes.js';
export type { MirroredIndex } from './indexes/mirrored-index.js';
export { ifRedisIsDown } from './outages/if-redis-is-down.js';
export { queueOutage } from './outages/outage-logs.js';
export { Outbox, type PublishOptions } from './outbox/outbox.js';
export { PlatformModule, type PlatformOptions } from './platform.module.js';
export { serve } from './serve.js';
export { Routine } from './workers/routine.js';
