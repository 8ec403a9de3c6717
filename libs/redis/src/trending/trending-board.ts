import { hash } from 'node:crypto';
import type { RedisConnection } from '../core/connection.js';
import { requireDuration, toMs } from '../core/duration.js';
import { requireId, requireInteger } from '../core/errors.js';
import type { Keyspace } from '../core/keys.js';
import { addWeight, readItems, readTop } from './trending.lua.js';
import type { TrendingEvent, TrendingItem, TrendingOptions, TrendingQuery } from './trending.types.js';

const DEFAULT_HALF_LIFE_MS = Math.round((toMs('10m') * Math.log(0.5)) / Math.log(0.9));
/** Redis frees an expired key in one step, which this keeps short. */
const MAX_ITEMS = 20_000;
const MAX_SOURCES = 10;
const RANKINGS_PER_CALL = 20;
const ITEMS_PER_CALL = 200;

/** One overall ranking and one for each group. Every method rejects while Redis is down. */
export class TrendingBoard {
  readonly #name: string;
  readonly #halfLifeMs: number;
  readonly #maxItems: number;

  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keyspace,
    { name, halfLife, maxItems = 10_000 }: TrendingOptions,
  ) {
    this.#name = name;
    this.#halfLifeMs = halfLife ? requireDuration('halfLife', halfLife, '1s') : DEFAULT_HALF_LIFE_MS;
    this.#maxItems = requireInteger('maxItems', maxItems, 2, MAX_ITEMS);
  }

  /** Counts an event. False if it was ignored, because one of its sources has already counted for this item. */
  async record(
    item: string,
    { groups = [], sources = [], weight = 1 }: TrendingEvent = {},
  ): Promise<boolean> {
    requireId('item', item);
    requireInteger('weight', weight, 1);
    requireInteger('The number of sources', sources.length, 0, MAX_SOURCES);
    const rankings = [undefined, ...new Set(groups)].map((group) => this.#ranking(group));
    const votes = sources.map((source) =>
      hash('sha1', JSON.stringify([source, item]), 'base64url').slice(0, 12),
    );

    if (!(await this.#add(rankings.splice(0, RANKINGS_PER_CALL), item, weight, votes))) return false;
    while (rankings.length > 0) await this.#add(rankings.splice(0, RANKINGS_PER_CALL), item, weight, []);
    return true;
  }

  /** The highest scores first. */
  async top({ group, limit, offset = 0 }: TrendingQuery): Promise<TrendingItem[]> {
    const [nowMs, json] = await this.redis.run(readTop, {
      ranking: this.#ranking(group),
      offset: requireInteger('offset', offset, 0),
      limit: requireInteger('limit', limit, 1, ITEMS_PER_CALL),
    });
    const entries = JSON.parse(json) as string[];
    const top: TrendingItem[] = [];
    for (let index = 0; index < entries.length; index += 2) {
      const score = this.#score(Number(entries[index + 1]) - nowMs);
      if (score > 0) top.push({ item: entries[index]!, score });
    }
    return top;
  }

  /** The overall score of each item, in the order asked: 0 for one that has faded or was never counted. */
  async scores(items: readonly string[]): Promise<number[]> {
    const scores: number[] = [];
    for (let start = 0; start < items.length; start += ITEMS_PER_CALL) {
      const [nowMs, moments] = await this.redis.run(readItems, {
        ranking: this.#ranking(),
        items: items.slice(start, start + ITEMS_PER_CALL).map((item) => requireId('item', item)),
      });
      scores.push(...moments.map((fadesAtMs) => this.#score(Number(fadesAtMs) - nowMs)));
    }
    return scores;
  }

  #add(rankings: string[], item: string, weight: number, votes: string[]): Promise<0 | 1> {
    return this.redis.run(addWeight, {
      rankings,
      ballots: votes.map((vote) => this.keys.grouped(this.#name, 'votes', vote[0]!)),
      votes,
      item,
      weight,
      halfLifeMs: this.#halfLifeMs,
      maxItems: this.#maxItems,
      chance: Math.random(),
    });
  }

  #score(lifeLeftMs: number): number {
    return lifeLeftMs < 0 ? 0 : 2 ** (lifeLeftMs / this.#halfLifeMs - 1);
  }

  #ranking(group?: string): string {
    return group === undefined
      ? this.keys.grouped(this.#name, 'all')
      : this.keys.grouped(this.#name, 'group', group);
  }
}
