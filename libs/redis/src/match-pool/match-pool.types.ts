import type { Duration } from '../core/duration.js';

/** How far from an anchor's rating its partners may be. */
export interface WindowOptions {
  /** Default: 50. */
  initial?: number;
  /** Default: 25. */
  widenBy?: number;
  /** Default: `'5s'`. */
  widenEvery?: Duration;
  /** Default: 400. */
  max?: number;
}

export interface MatchPoolOptions {
  /** Names this family of pools, in letters, digits, `_` and `-`. Give it the same options on every replica. */
  name: string;
  /** The tickets in a match, from 2 to 100. Default: 2. */
  groupSize?: number;
  window?: WindowOptions;
  /** How long a ticket waits before it expires. Default: `'10m'`. */
  ttl?: Duration;
  /** How long a ticket can still be read after it has ended. Default: `'1h'`. */
  keepEnded?: Duration;
  /** How long a worker that died or froze keeps a pool from the others, from `'100ms'`. Default: `'5s'`. */
  lease?: Duration;
  /** The waiting tickets in one pool. Default: 50,000. */
  maxTickets?: number;
  /** The pools in use at one time. Default: 100,000. */
  maxPools?: number;
}

export interface TicketRequest<Data> {
  pool: string;
  owner: string;
  rating: number;
  /** Comes back with the ticket and its match. At most 4,096 characters as JSON. */
  data?: Data;
}

/** Finds a ticket. With another owner, it finds nothing. */
export interface TicketAddress {
  pool: string;
  owner: string;
  id: string;
}

export interface Member<Data> {
  /** The ticket's UUID. */
  id: string;
  owner: string;
  rating: number;
  data: Data;
}

export interface Ticket<Data> extends Member<Data> {
  status: 'waiting' | 'matched' | 'cancelled' | 'expired';
  matchId: string | null;
}

export interface Match<Data> {
  /** A UUID. */
  id: string;
  pool: string;
  /** The anchor, and then its partners, the nearest first. */
  members: Member<Data>[];
}

/** Resolving confirms that the matches are stored. Until then they are offered again, so it must be idempotent. */
export type StoreMatches<Data> = (matches: Match<Data>[]) => unknown;
