import { hash } from 'node:crypto';
import { Problem } from '@hotshelf/platform';
import { HotshelfError, type MatchPools, MatchPoolService, RedisService, toMs } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import type { GroupBuyTicket, Wish } from './group-buy.schemas.js';
import { StoredMatches } from './stored-matches.service.js';

const RULES = {
  name: 'group-buy',
  groupSize: 3,
  window: { initial: 5, widenBy: 5, widenEvery: '30s', max: 25 },
  ttl: '30m',
  keepEnded: '1h',
} as const;

/** One point is one percent more, so the window suits socks and sofas alike, in any currency. */
const ratingOf = (budget: number): number => Math.log(budget) / Math.log(1.01);

const poolOf = ({ region, category }: Wish): string =>
  hash('sha256', JSON.stringify([region, category]), 'base64url');

/** Groups shoppers of one region and category by budget. Tickets wait in Redis; only Postgres reports a match. */
@Injectable()
export class GroupBuyService {
  private readonly pools: MatchPools<Wish>;

  constructor(
    matchPools: MatchPoolService,
    private readonly redis: RedisService,
    private readonly stored: StoredMatches,
  ) {
    this.pools = matchPools.pools(RULES);
    this.pools.work((matches) => stored.add(matches));
  }

  /** A repeated request gets the ticket that is already waiting. */
  async join(shopperId: string, wish: Wish): Promise<GroupBuyTicket> {
    const pool = poolOf(wish);
    const { id, data } = await this.pools
      .join({ pool, owner: shopperId, rating: ratingOf(wish.budget), data: wish })
      .catch(explainFullPool);
    const lifeMs = toMs(RULES.ttl) + toMs(RULES.keepEnded);
    await this.redis.state.call((client) => client.set(this.poolKey(id), pool, 'PX', lifeMs));
    if (data.budget !== wish.budget) {
      const detail =
        'You are already waiting in this region and category. Cancel that ticket to change your budget.';
      throw new Problem(409, 'ticket_exists', detail, { ticketId: id });
    }
    return { id, status: 'waiting', matchId: null };
  }

  get(shopperId: string, id: string): Promise<GroupBuyTicket> {
    return this.outcome('get', shopperId, id);
  }

  async cancel(shopperId: string, id: string): Promise<void> {
    const { matchId } = await this.outcome('cancel', shopperId, id);
    if (matchId) {
      throw new Problem(409, 'already_matched', 'The ticket is in a match and cannot be cancelled.', {
        matchId,
      });
    }
  }

  /** What has become of a ticket, once `action` has been done to it in its pool. */
  private async outcome(action: 'get' | 'cancel', owner: string, id: string): Promise<GroupBuyTicket> {
    const matched = await this.matchedTicket(owner, id);
    if (matched) return matched;

    const pool = await this.redis.state.call((client) => client.get(this.poolKey(id)));
    const ticket = pool && (await this.pools[action]({ pool, owner, id }));
    if (!ticket) throw new Problem(404, 'ticket_not_found', 'You have no such ticket. Post a new one.');
    if (!ticket.matchId) return { id, status: ticket.status, matchId: null };

    // The worker may not have stored the match yet, or may have died.
    const match = await this.pools.unconfirmedMatch(pool, ticket.matchId);
    if (match) await this.stored.add([match]);
    return (await this.matchedTicket(owner, id)) ?? { id, status: 'expired', matchId: null };
  }

  private async matchedTicket(owner: string, id: string): Promise<GroupBuyTicket | undefined> {
    const matchId = await this.stored.matchIdOf(owner, id);
    return matchId ? { id, status: 'matched', matchId } : undefined;
  }

  /** Holds the name of a ticket's pool, which its URL does not. */
  private poolKey(ticketId: string): string {
    return this.redis.keyspace('group-buy').key(ticketId);
  }
}

function explainFullPool(error: unknown): never {
  if (!(error instanceof HotshelfError && error.code === 'POOL_FULL')) throw error;
  throw new Problem(503, 'pool_full', 'Too many shoppers are waiting for a group. Try again shortly.');
}
