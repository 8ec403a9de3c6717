import { Injectable } from '@nestjs/common';
import { HotshelfError, requireId, requireInteger } from '../core/errors.js';
import type { Keyspace } from '../core/keys.js';
import { RedisService } from '../core/redis.service.js';
import { BoardKeys, type Shelf } from './board-keys.js';
import {
  addPoints,
  clearBoard,
  countMembers,
  readAround,
  readRank,
  readTop,
  setTotals,
} from './leaderboard.lua.js';
import { type PeriodOptions, PERIODS, type Standing, type Total } from './leaderboard.types.js';
import { shareRanks, toStandings } from './ranks.js';

const TOTALS_PER_CALL = 250;
const MAX_LIMIT = 1000;
const MAX_FRIENDS = 5000;

/** Rankings for all time, each month and each week, in which equal points share a rank. */
@Injectable()
export class LeaderboardService {
  readonly #keyspace: Keyspace;

  constructor(private readonly redis: RedisService) {
    this.#keyspace = redis.keyspace('board');
  }

  /**
   * Adds whole points, or takes them away, for all time and in the month and week of `at`. Resolves to the
   * all-time total. Calling it twice counts twice: feed a board from events with `setTotals` instead.
   */
  async add(board: string, member: string, points: number, { at = new Date() } = {}): Promise<number> {
    const keys = this.#keys(board);
    const shelves = PERIODS.flatMap((period) => keys.shelf({ period, at }) ?? []);
    const total = await this.redis.state.run(addPoints, {
      ...keys.lists(shelves),
      periods: shelves.map(({ period }) => period),
      member: requireId('member', member),
      points: requirePoints(points),
    });
    if (total !== null) return Number(total);
    throw new HotshelfError(
      'INVALID_OPTION',
      `Adding ${points} would take a total beyond ±${Number.MAX_SAFE_INTEGER}, so nothing was added.`,
    );
  }

  /** Stores each total, unless the board has seen that version or a later one. Safe to repeat and reorder. */
  async setTotals(board: string, totals: readonly Total[]): Promise<void> {
    for (const { shelf, byMember } of newestByShelf(this.#keys(board), totals)) {
      const newest = [...byMember.values()];
      for (let start = 0; start < newest.length; start += TOTALS_PER_CALL) {
        const part = newest.slice(start, start + TOTALS_PER_CALL);
        await this.redis.state.runNow(setTotals, {
          ...shelf,
          members: part.map(({ member }) => member),
          points: part.map(({ points }) => String(points ?? '')),
          offered: part.map(({ version }) => String(version)),
        });
      }
    }
  }

  /** The first `limit` members: 10 by default, at most 1,000. */
  async top(
    board: string,
    { limit = 10, ...when }: PeriodOptions & { limit?: number } = {},
  ): Promise<Standing[]> {
    requireInteger('limit', limit, 1, MAX_LIMIT);
    const shelf = this.#keys(board).shelf(when);
    return toStandings(shelf && (await this.redis.state.runNow(readTop, { ...shelf, limit })));
  }

  /** Null for a member who is not on the board in that period. */
  async rank(board: string, member: string, when: PeriodOptions = {}): Promise<Standing | null> {
    requireId('member', member);
    const shelf = this.#keys(board).shelf(when);
    const found = shelf && (await this.redis.state.run(readRank, { member, ...shelf }));
    return found ? { member, rank: found[0] + 1, points: Number(found[1]) } : null;
  }

  /** The member, between up to `radius` others on each side: 5 by default, at most 500. Empty if they are not on the board. */
  async around(
    board: string,
    member: string,
    { radius = 5, ...when }: PeriodOptions & { radius?: number } = {},
  ): Promise<Standing[]> {
    requireId('member', member);
    requireInteger('radius', radius, 0, MAX_LIMIT / 2);
    const shelf = this.#keys(board).shelf(when);
    return toStandings(shelf && (await this.redis.state.runNow(readAround, { ...shelf, member, radius })));
  }

  /** The viewer and up to 5,000 friends, ranked among themselves. Anyone who is not on the board has 0 points. */
  async friends(
    board: string,
    viewer: string,
    friends: readonly string[],
    when: PeriodOptions = {},
  ): Promise<Standing[]> {
    requireInteger('The number of friends', friends.length, 0, MAX_FRIENDS);
    const members = [...new Set(friends).add(viewer)].map((member) => requireId('member', member));
    const shelf = this.#keys(board).shelf(when);
    const scores = shelf && (await this.#pointsOf(shelf, members));
    const standings = members.map((member, index) => ({
      member,
      rank: 0,
      points: Number(scores?.[index] ?? 0),
    }));
    return shareRanks(standings.sort((a, b) => b.points - a.points || (a.member < b.member ? 1 : -1)));
  }

  /** Empties every period, and starts the record that `size` checks. */
  async clear(board: string): Promise<void> {
    await this.redis.state.run(clearBoard, this.#keys(board).lists());
  }

  /** The members of all time. Undefined unless the board was cleared and has lost no key since. */
  async size(board: string): Promise<number | undefined> {
    return (await this.redis.state.run(countMembers, this.#keys(board).lists())) ?? undefined;
  }

  /** Plain commands, since a script would copy every member and score into Lua and out again. */
  async #pointsOf({ contents, scores, period }: Shelf, members: string[]): Promise<unknown[]> {
    // The period is read first, so the scores are never of the one that the shelf held before.
    const [held, points] = await this.redis.state.call((client) =>
      Promise.all([
        period === 0 ? '0' : client.hget(contents, `period ${scores}`),
        client.zmscore(scores, members),
      ]),
    );
    return held === String(period) ? points : [];
  }

  #keys(board: string): BoardKeys {
    return new BoardKeys(this.#keyspace, board);
  }
}

/** Checks every total before any is written, and leaves out those of expired periods. */
function newestByShelf(
  keys: BoardKeys,
  totals: readonly Total[],
): Iterable<{ shelf: Shelf; byMember: Map<string, Total> }> {
  const groups = new Map<string, { shelf: Shelf; byMember: Map<string, Total> }>();
  for (const total of totals) {
    requireId('member', total.member);
    requireInteger('version', total.version, 0);
    if (total.points !== null) requirePoints(total.points);
    const shelf = keys.shelf(total);
    if (!shelf) continue;
    const name = `${total.period ?? 'all'} ${shelf.period}`;
    if (!groups.has(name)) groups.set(name, { shelf, byMember: new Map() });
    const { byMember } = groups.get(name)!;
    if (total.version > (byMember.get(total.member)?.version ?? -1)) byMember.set(total.member, total);
  }
  return groups.values();
}

function requirePoints(points: number): number {
  return requireInteger('points', points, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
}
