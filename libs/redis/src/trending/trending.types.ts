import type { Duration } from '../core/duration.js';

export interface TrendingOptions {
  name: string;
  /** How long a score takes to halve: a second or more. Default: 65.8 minutes, which is 0.9 per ten minutes. */
  halfLife?: Duration;
  /** How many items each ranking keeps, from 2 to 20,000. The better half is never evicted. Default: 10,000. */
  maxItems?: number;
}

export interface TrendingEvent {
  /** The rankings to count it in besides the overall one, such as categories. */
  groups?: readonly string[];
  /** Who caused it, by up to 10 names, such as a user and an address. Each counts once per item and half-life. */
  sources?: readonly string[];
  /** A whole number. Default: 1. */
  weight?: number;
}

export interface TrendingQuery {
  /** Default: the overall ranking. */
  group?: string;
  /** At most 200. */
  limit: number;
  offset?: number;
}

export interface TrendingItem {
  item: string;
  /** The sum of its events' weights, each halved for every half-life since. Never below 0.5. */
  score: number;
}
