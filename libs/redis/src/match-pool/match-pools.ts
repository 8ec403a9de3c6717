import { randomUUID } from 'node:crypto';
import type { RedisConnection } from '../core/connection.js';
import { HotshelfError, requireId } from '../core/errors.js';
import { keyPart, type Keyspace } from '../core/keys.js';
import type { Workers } from '../core/workers.js';
import type { LockService } from '../lock/lock.service.js';
import type {
  Match,
  Member,
  StoreMatches,
  Ticket,
  TicketAddress,
  TicketRequest,
} from './match-pool.types.js';
import { Matcher, parseMatch } from './matcher.js';
import { poolKeys, type PoolKeys } from './pool-keys.js';
import type { PoolSettings } from './pool-settings.js';
import { Schedule } from './schedule.js';
import { join, lookUp } from './tickets.lua.js';

const MAX_DATA_LENGTH = 4096;

/** Pools that share their rules. Tickets meet only within a pool. Every call rejects while Redis is down. */
export class MatchPools<Data = undefined> {
  readonly #schedule: Schedule;
  readonly #matcher: Matcher<Data>;

  constructor(
    private readonly redis: RedisConnection,
    private readonly keyspace: Keyspace,
    locks: LockService,
    private readonly workers: Workers,
    private readonly settings: PoolSettings,
  ) {
    this.#schedule = new Schedule(redis, keyspace, settings);
    this.#matcher = new Matcher(redis, keyspace, locks, this.#schedule, settings);
  }

  /** Adds a ticket, or gives back unchanged the one that the owner has waiting there. May reject with `POOL_FULL`. */
  async join(request: TicketRequest<Data>): Promise<Ticket<Data>> {
    const { pool } = request;
    const { name, ttlMs, keepEndedMs, maxTickets, maxPools } = this.settings;
    const { byWait, byRating, entries, owners, ended } = this.#keys(pool);
    const member = newMember(request);
    if (!(await this.#schedule.admit(pool)))
      throw full(`"${name}" already has ${maxPools} pools`, 'maxPools');

    const reply = await this.redis.run(join, {
      byWait,
      byRating,
      entries,
      owners,
      ended,
      ttlMs,
      keepEndedMs,
      maxTickets,
      id: member.id,
      owner: keyPart(member.owner),
      rating: String(member.rating),
      member: JSON.stringify(member),
    });
    if (reply === 0) throw full(`The pool ${JSON.stringify(pool)} has ${maxTickets} tickets`, 'maxTickets');
    // The schedule is in another Cluster slot, and a worker may have looked before the ticket was there.
    await this.#schedule.wake(pool);
    return toTicket('waiting', reply === 1 ? member : JSON.parse(reply.slice(reply.indexOf(' '))));
  }

  get(address: TicketAddress): Promise<Ticket<Data> | undefined> {
    return this.#lookUp(address, 0);
  }

  /** Cancels a waiting ticket. One that has ended stays as it is: a cancel that lost the race gets its `matchId`. */
  cancel(address: TicketAddress): Promise<Ticket<Data> | undefined> {
    return this.#lookUp(address, 1);
  }

  /** A match that no worker has confirmed yet, for a caller that cannot wait for it to be stored. */
  async unconfirmedMatch(pool: string, matchId: string): Promise<Match<Data> | undefined> {
    const { matches } = this.#keys(pool);
    const json = await this.redis.call((client) => client.hget(matches, matchId));
    return json === null ? undefined : parseMatch(pool, json);
  }

  /** Matches in the background until shutdown, sharing the pools with the workers of other replicas. */
  work(store: StoreMatches<Data>): void {
    this.workers.add(`MatchPool:${this.settings.name}`, (stopping) => this.#matcher.run(store, stopping));
  }

  /** One round of `work`: a pass over some of the pools that are due. False if it found none to work on. */
  tick(store: StoreMatches<Data>): Promise<boolean> {
    return this.#matcher.tick(store);
  }

  async #lookUp({ pool, owner, id }: TicketAddress, cancel: 0 | 1): Promise<Ticket<Data> | undefined> {
    const ticket = { id: keyPart(requireId('id', id)), owner: keyPart(requireId('owner', owner)) };
    const reply = await this.redis.run(lookUp, { ...this.#keys(pool), ...this.settings, ...ticket, cancel });
    return reply ? toTicket(reply[0], JSON.parse(reply[1])) : undefined;
  }

  #keys(pool: string): PoolKeys {
    return poolKeys(this.keyspace, this.settings.name, pool);
  }
}

function newMember<Data>({ owner, rating, data }: TicketRequest<Data>): Member<Data> {
  if (!Number.isFinite(rating)) {
    throw new HotshelfError('INVALID_OPTION', `rating must be a finite number, not ${rating}.`);
  }
  if (data !== undefined && JSON.stringify(data).length > MAX_DATA_LENGTH) {
    throw new HotshelfError('INVALID_OPTION', `data must be at most ${MAX_DATA_LENGTH} characters as JSON.`);
  }
  return { id: randomUUID(), owner: requireId('owner', owner), rating, data: data as Data };
}

function toTicket<Data>(outcome: string, { id, owner, rating, data }: Member<Data>): Ticket<Data> {
  return outcome === 'waiting' || outcome === 'cancelled' || outcome === 'expired'
    ? { id, owner, rating, data, status: outcome, matchId: null }
    : { id, owner, rating, data, status: 'matched', matchId: outcome };
}

function full(what: string, option: string): HotshelfError {
  return new HotshelfError('POOL_FULL', `${what}. Try again later, or raise ${option}.`);
}
