import { Indexes, type MirroredIndex } from '@hotshelf/platform';
import { LeaderboardService, type Standing } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { pointsAwarded } from '../points/points-events.js';
import { Totals, type When } from './totals.service.js';

/** Rankings of aliases: from Redis, or from Postgres while Redis is down or its boards are being built. */
@Injectable()
export class Rankings {
  private readonly index: MirroredIndex;

  constructor(
    indexes: Indexes,
    private readonly boards: LeaderboardService,
    private readonly totals: Totals,
  ) {
    this.index = indexes.define({
      name: 'loyalty',
      follows: pointsAwarded,
      changed: (event) => totals.changed(event),
      scan: () => totals.scan(),
      count: () => totals.count(),
      write: (copy, rows) => boards.setTotals(copy, rows),
      clear: (copy) => boards.clear(copy),
      size: (copy) => boards.size(copy),
    });
  }

  async top(when: When, limit: number): Promise<Standing[]> {
    const top = await this.index.read((copy) => this.boards.top(copy, { ...when, limit }));
    return top ?? this.totals.top(when, limit);
  }

  /** The viewer and their friends ranked among themselves, and the viewer among everyone. */
  async friends(
    when: When,
    viewer: string,
    friends: string[],
  ): Promise<[among: Standing[], overall: Standing | null]> {
    const answers = await this.index.read((copy) =>
      Promise.all([this.boards.friends(copy, viewer, friends, when), this.boards.rank(copy, viewer, when)]),
    );
    return (
      answers ?? Promise.all([this.totals.among(when, [viewer, ...friends]), this.totals.rank(when, viewer)])
    );
  }
}
