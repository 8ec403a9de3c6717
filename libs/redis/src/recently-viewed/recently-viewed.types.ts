import type { Duration } from '../core/duration.js';

export interface ViewHistoriesOptions {
  name: string;
  /** How many items each history keeps, up to 200. Default: 20. */
  maxItems?: number;
  /** A history is forgotten when nothing was added to it for this long. Default: `'30d'`. */
  idle?: Duration;
}
