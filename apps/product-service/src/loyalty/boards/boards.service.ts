import type { Standing } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { Aliases } from '../aliases.service.js';
import { FollowsService } from '../follows/follows.service.js';
import type { Board, BoardQuery, Entry, FriendsBoard } from '../loyalty.schemas.js';
import { Rankings } from './rankings.service.js';

/** The shopper ids that a caller may see, by alias. */
type Known = Map<string, string>;

@Injectable()
export class BoardsService {
  constructor(
    private readonly rankings: Rankings,
    private readonly follows: FollowsService,
    private readonly aliases: Aliases,
  ) {}

  async everyone({ period, limit }: BoardQuery, shopperId?: string): Promise<Board> {
    const known: Known = shopperId === undefined ? new Map() : await this.knownTo(shopperId);
    const top = await this.rankings.top({ period, at: new Date() }, limit);
    return { items: toEntries(top, known) };
  }

  async friends({ period, limit }: BoardQuery, shopperId: string): Promise<FriendsBoard> {
    const known = await this.knownTo(shopperId);
    const alias = this.aliases.of(shopperId);
    const friends = [...known.keys()].filter((other) => other !== alias);
    const [among, overall] = await this.rankings.friends({ period, at: new Date() }, alias, friends);
    return {
      items: toEntries(among.slice(0, limit), known),
      me: { rank: overall?.rank ?? null, alias, points: overall?.points ?? 0, shopperId },
    };
  }

  private async knownTo(shopperId: string): Promise<Known> {
    const ids = [shopperId, ...(await this.follows.following(shopperId))];
    return new Map(ids.map((id) => [this.aliases.of(id), id]));
  }
}

function toEntries(standings: Standing[], known: Known): Entry[] {
  return standings.map(({ rank, member, points }) => ({
    rank,
    alias: member,
    points,
    shopperId: known.get(member),
  }));
}
